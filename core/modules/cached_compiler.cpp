#include "core/modules/cached_compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <kiln/error.hpp>
#include <kiln/log.hpp>
#include <kiln/module_file.hpp>
#include <utility>

#include "core/modules/compiler_loader.hpp"
#include "image/cache_folder.hpp"
#include "image/gpu_targets.hpp"
#include "image/module_file.hpp"
#include "platform/files.hpp"
#include "platform/hash.hpp"

namespace kiln {
namespace {

std::atomic<std::uint64_t> source_compiles;
std::atomic<std::uint64_t> source_hits;
std::atomic<std::uint64_t> image_compiles;
std::atomic<std::uint64_t> image_hits;

// Every part goes in with its length, so no two lists of parts give the same text.
class Key {
 public:
  Key(std::string_view kind, const CompileOptions& options) {
    add(kind).add(compiler_version()).add(options.bounds_checks).add(options.fast_math);
    add(options.debug).add(options.lanes).add(options.defines).add(options.include_dirs);
  }

  Key& add(std::string_view part) {
    text_ += fmt::format("{}:{}", part.size(), part);
    return *this;
  }
  Key& add(std::uint64_t number) { return add(std::to_string(number)); }
  Key& add(const std::vector<std::string>& parts) {
    add(parts.size());
    for (const std::string& part : parts) add(part);
    return *this;
  }

  std::string digest() const { return platform::digest(text_); }

 private:
  std::string text_;
};

bool is_unchanged(const Dependency& dependency) {
  const std::optional<platform::FileStatus> status = platform::file_status(dependency.path);
  // A missing path can be a folder of headers, so anything that appears there counts.
  if (dependency.digest.empty()) return !status;
  if (!status || !status->regular) return false;
  try {
    return platform::digest(platform::read_file(dependency.path, kMaxModuleBytes)) ==
           dependency.digest;
  } catch (const Error&) {
    return false;  // The compiler will say what is wrong with the file.
  }
}

bool working_folder_matters(const Source& source, const ModuleContents& contents) {
  if (contents.options.debug) return true;
  if (contents.dependencies.empty()) return false;
  const auto is_absolute = [](const std::string& path) { return path.starts_with('/'); };
  // #embed looks in the working folder even when every path is absolute.
  const auto is_below = [folder = platform::working_directory()](const Dependency& dependency) {
    return dependency.path.starts_with(folder);
  };
  return !is_absolute(source.path) ||
         !std::ranges::all_of(contents.options.include_dirs, is_absolute) ||
         std::ranges::any_of(contents.dependencies, is_below);
}

void report(std::atomic<std::uint64_t>& count, std::string_view event, std::string_view subject) {
  ++count;
  log_message(LogLevel::debug, fmt::format("{} {}", event, subject));
}

}  // namespace

CacheStats cache_stats() { return {source_compiles, source_hits, image_compiles, image_hits}; }

ModuleContents cached_translate(const Source& source, const CompileOptions& options,
                                const CacheOptions& cache) {
  const CacheFolder folder(cache);
  // A result that looked for no file is the same from any working folder, so jobs that each run in
  // a folder of their own share it. Any other may have followed a relative path.
  Key key("source", options);
  const std::string anywhere = key.add(source.path).add(platform::digest(source.text)).digest();
  const std::string here = key.add(platform::working_directory()).digest();

  for (const std::string& candidate : {anywhere, here}) {
    std::optional<ModuleContents> found = folder.find(candidate);
    if (found && found->options == options && found->images.empty() &&
        std::ranges::all_of(found->dependencies, is_unchanged)) {
      report(source_hits, "cache hit for", source.path);
      return std::move(*found);
    }
  }

  ModuleContents contents = translate_source(source, options);
  report(source_compiles, "compiled", source.path);
  // A header that was saved during the compile may have been read after its digest was taken.
  if (std::ranges::all_of(contents.dependencies, is_unchanged)) {
    folder.store(working_folder_matters(source, contents) ? here : anywhere, contents);
  }
  return contents;
}

Image cached_generate(const ModuleContents& module, std::string_view module_name,
                      const KernelInfo& kernel, const Variant& variant, const Target& target,
                      const CacheOptions& cache) {
  const CacheFolder folder(cache);
  const std::string& name = kernel.signature.name;
  Key key("image", module.options);
  // The bitcode does not hold the signature, which decides where the code finds its arguments.
  key.add(kernel.signature.to_string());
  key.add(platform::digest(module.portable)).add(name).add(target.name).add(target.features);
  key.add(gpu_settings_key(target.name)).add(variant.narrow).add(variant.aligned);
  key.add(variant.listed).add(variant.box.to_string());
  for (const Assumptions& slot : variant.slots) {
    key.add(slot.unit_stride).add(slot.unaliased).add(slot.fixed).add(slot.value);
    key.add(slot.tiled).add(platform::digest(std::as_bytes(std::span(slot.layout))));
  }
  const std::string subject =
      fmt::format("{} ({}) of {} for {}", name, describe_variant(kernel.signature, variant),
                  module_name, target.to_string());

  if (auto found = folder.find(key.digest()); found && found->images.size() == 1) {
    Image& image = found->images.front();
    if (image.target == target && image.entries.size() == 1 && image.entries[0].kernel == name &&
        image.entries[0].variant == variant && found->kernels.at(0).signature == kernel.signature) {
      report(image_hits, "cache hit for", subject);
      return std::move(image);
    }
  }

  ModuleContents entry{.options = module.options, .kernels = {kernel}};
  entry.images.push_back(
      load_compiler(module_name).generate(module, target, {{name, variant, ""}}));
  report(image_compiles, "compiled", subject);
  folder.store(key.digest(), entry);
  return std::move(entry.images.front());
}

}  // namespace kiln

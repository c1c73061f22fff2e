// Takes the compiler library's place in a kit, and answers from the folder `precompiled` beside its
// own. So the kit's programs are those of the build, and run the very images that the JIT makes.
#include <fmt/format.h>

#include <algorithm>
#include <kiln/export.hpp>
#include <kiln/module_file.hpp>
#include <optional>
#include <utility>

#include "platform/fail.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "tests/gpu_kit/store.hpp"

namespace kiln::kit {
namespace {

ModuleContents read_stored(const std::string& name, const std::string& subject) {
  static const char anchor = 0;
  const std::string own = platform::library_path_of(&anchor);
  const std::string path = own.substr(0, own.find_last_of('/')) + "/../precompiled/" + name;
  if (!platform::file_status(path)) {
    fail(ErrorCode::unsupported, "the kit lacks {}, which nothing used when it was packed",
         subject);
  }
  return read_module(path);
}

// Higher for a better image, and nothing for one that cannot serve. Older PTX serves a newer GPU.
std::optional<std::pair<int, std::size_t>> fitness(const Target& held, const Target& wanted) {
  const auto is_offered = [&](const std::string& feature) {
    return std::ranges::count(wanted.features, feature) > 0;
  };
  if (!std::ranges::all_of(held.features, is_offered)) return std::nullopt;
  if (held.name.starts_with("sm_") && wanted.name.starts_with("sm_")) {
    const int age = std::stoi(wanted.name.substr(3)) - std::stoi(held.name.substr(3));
    if (age >= 0) return std::pair(-age, held.features.size());
  } else if (held.name == wanted.name) {
    return std::pair(0, held.features.size());
  }
  return std::nullopt;
}

class Player final : public Compiler {
 public:
  ModuleContents translate(const Source& source, const CompileOptions& options) const override {
    return read_stored(source_file_name(source, options),
                       fmt::format("'{}' with this text and these options", source.path));
  }

  Image generate(const ModuleContents& module, const Target& target,
                 std::vector<Entry> entries) const override {
    if (entries.size() != 1) fail(ErrorCode::unsupported, "a kit cannot build module files");
    const Entry& entry = entries[0];
    const std::string variant = describe_variant(kernel_of(module, entry).signature, entry.variant);
    const ModuleContents stored =
        read_stored(variant_file_name(module, entry),
                    fmt::format("the variant {} ({})", entry.kernel, variant));

    const auto fit = [&](const Image& image) {
      return image.entries.at(0).variant == entry.variant ? fitness(image.target, target)
                                                          : std::nullopt;
    };
    const auto best = std::ranges::max_element(stored.images, {}, fit);
    if (best != stored.images.end() && fit(*best)) return *best;
    std::vector<std::string> held;
    held.reserve(stored.images.size());
    for (const Image& image : stored.images) held.push_back(image.target.to_string());
    fail(ErrorCode::unsupported, "the kit lacks code for {}: it was packed for {}", target.name,
         fmt::format("{}", fmt::join(held, ", ")));
  }
};

}  // namespace
}  // namespace kiln::kit

extern "C" KILN_API const kiln::Compiler* kiln_compiler_for_build(const char* build_id) {
  static const kiln::kit::Player player;
  return kiln::compiler_build_id() == build_id ? &player : nullptr;
}

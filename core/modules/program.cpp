#include "core/modules/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "core/modules/cached_compiler.hpp"
#include "core/modules/compiler_loader.hpp"
#include "core/modules/kernel_names.hpp"
#include "image/module_file.hpp"
#include "platform/fail.hpp"
#include "platform/files.hpp"

namespace kiln {
namespace {

// Higher for a better target, and 0 for one that the device cannot run.
std::ptrdiff_t fitness(const Target& target, const DeviceInfo& device) {
  for (const std::string& feature : target.features) {
    if (std::ranges::find(device.features, feature) == device.features.end()) return 0;
  }
  return device.targets.end() - std::ranges::find(device.targets, target.name);
}

// A folded constant removes whole loops and branches, so it counts before facts about views.
std::pair<int, int> specificity(const Variant& variant) {
  std::pair<int, int> counts{0, int{variant.narrow} + int{variant.aligned}};
  for (const Assumptions& slot : variant.slots) {
    counts.first += int{slot.fixed};
    counts.second += int{slot.unit_stride} + int{slot.unaliased};
  }
  return counts;
}

}  // namespace

Program::Program(std::string name, ModuleContents contents, CacheOptions cache)
    : name_(std::move(name)), contents_(std::move(contents)), cache_(std::move(cache)) {
  for (Image& image : std::exchange(contents_.images, {})) {
    images_.push_back(std::make_shared<const Image>(std::move(image)));
  }
}

std::shared_ptr<Program> Program::compile(const Source& source, const CompileOptions& options,
                                          const CacheOptions& cache) {
  ModuleContents contents = cached_translate(source, options, cache);
  log_warnings(contents);
  return std::make_shared<Program>(source.path, std::move(contents), cache);
}

std::shared_ptr<Program> Program::compile_file(const std::string& path,
                                               const CompileOptions& options,
                                               const CacheOptions& cache) {
  return compile(read_source(path), options, cache);
}

std::shared_ptr<Program> Program::load(std::span<const std::byte> bytes, const std::string& name,
                                       const CacheOptions& cache) {
  return std::make_shared<Program>(name, decode_module(bytes, name), cache);
}

std::size_t Program::find(std::string_view name) const {
  return find_kernel(contents_.kernels, name, name_);
}

bool Program::has_image_for(const DeviceInfo& device) const {
  return std::ranges::any_of(images_,
                             [&](const auto& image) { return fitness(image->target, device) > 0; });
}

bool Program::can_compile_for(const DeviceInfo& device) const {
  return !contents_.portable.empty() && !device.targets.empty();
}

bool Program::compiles_for(const DeviceInfo& device) const {
  return can_compile_for(device) && !has_image_for(device);
}

void Program::check_runs_on(const DeviceInfo& device) const {
  if (can_compile_for(device) || has_image_for(device)) return;
  if (device.targets.empty()) {
    fail(ErrorCode::unsupported, "'{}' cannot run on device '{}', which names no target", name_,
         device.id);
  }
  std::string held;
  for (const auto& image : images_) held += (held.empty() ? "" : ", ") + image->target.to_string();
  fail(ErrorCode::unsupported,
       "'{}' has no image for device '{}': it holds {}, and the device runs {}. Build it with "
       "--target {}, or with --target portable",
       name_, device.id, held.empty() ? "none" : held,
       fmt::format("{}", fmt::join(device.targets, ", ")), device.targets.front());
}

Program::Code Program::code_for(std::size_t kernel, const Variant& facts,
                                const DeviceInfo& device) const {
  const KernelInfo& info = contents_.kernels.at(kernel);
  Code best;
  std::tuple<std::ptrdiff_t, std::size_t, std::pair<int, int>> best_score;
  for (const auto& image : images_) {
    const std::ptrdiff_t fit = fitness(image->target, device);
    for (std::uint32_t index = 0; fit > 0 && index < image->entries.size(); ++index) {
      const Entry& entry = image->entries[index];
      if (entry.kernel != info.signature.name || !entry.variant.serves(facts)) continue;
      const std::tuple score{fit, image->target.features.size(), specificity(entry.variant)};
      if (score > best_score) {
        best = {image, index};
        best_score = score;
      }
    }
  }
  if (best.image) return best;

  if (!can_compile_for(device)) {
    check_runs_on(device);
    fail(ErrorCode::unsupported, "'{}' has no code for kernel '{}' that takes these arguments",
         name_, info.signature.name);
  }
  const Target target{device.targets.front(), device.features};
  return {
      std::make_shared<const Image>(cached_generate(contents_, name_, info, facts, target, cache_)),
      0};
}

}  // namespace kiln

// Compiling ahead of time, and reading the result. It bypasses the cache.
#include <algorithm>
#include <kiln/module_file.hpp>
#include <mutex>
#include <utility>

#include "core/modules/build_module.hpp"
#include "core/modules/compiler_loader.hpp"
#include "core/modules/variant_text.hpp"
#include "image/gpu_targets.hpp"
#include "image/module_file.hpp"
#include "image/vulkan_image.hpp"
#include "platform/fail.hpp"
#include "platform/files.hpp"
#include "platform/fork.hpp"
#include "platform/host_cpu.hpp"

namespace kiln {
namespace {

template <class T>
void add_unless_present(std::vector<T>& list, T item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(std::move(item));
}

// A level and not the model, so that the file also runs on this machine's neighbours.
std::string host_target() {
  const std::vector<std::string> targets = platform::host_cpu().targets();
  if (targets.empty()) fail(ErrorCode::unsupported, "target 'host' needs an x86-64 processor");
  return targets.front();
}

std::vector<std::string> resolve_targets(const std::vector<std::string>& names) {
  if (names.empty()) return {host_target()};
  std::vector<std::string> targets;
  for (const std::string& name : names) {
    add_unless_present(targets, name == "host" ? host_target() : name);
  }
  return targets;
}

std::vector<Entry> choose_entries(const std::vector<KernelInfo>& kernels,
                                  const std::vector<std::string>& specializations,
                                  std::string_view module_name, bool narrow) {
  std::vector<Entry> entries;
  const auto add = [&](const Signature& kernel, const Variant& variant) {
    add_unless_present(entries, {kernel.name, variant, ""});
    add_unless_present(entries, {kernel.name, with_plain_views(variant, kernel, narrow), ""});
    if (kernel.index_rank == 0 || kernel.group.rank() > 1) return;
    // Any other can run over a count or over active cells, and one that takes a field is likely to.
    Variant listed = variant;
    listed.listed = true;
    add_unless_present(entries, {kernel.name, listed, ""});
    const std::vector<Slot> slots = lay_out_arguments(kernel).slots;
    if (std::ranges::count(slots, ParameterKind::field, &Slot::kind) == 0) return;
    add_unless_present(entries, {kernel.name, with_plain_views(listed, kernel, narrow), ""});
  };
  for (const KernelInfo& kernel : kernels) add(kernel.signature, {});
  for (const std::string& text : specializations) {
    const Specialization chosen = parse_specialization(text, kernels, module_name);
    add(kernels[chosen.kernel].signature, chosen.variant);
  }
  return entries;
}

BuiltModule build(const Source& source, const BuildOptions& options) {
  std::vector<std::string> targets = resolve_targets(options.targets);
  const bool portable = std::erase(targets, "portable") > 0;

  ModuleContents contents = translate_source(source, options.compile);
  log_warnings(contents);
  if (contents.kernels.empty()) {
    fail(ErrorCode::invalid_argument,
         "'{}' has no kernel: mark functions with KILN_KERNEL, and instantiate templates",
         source.path);
  }
  // A bad specialisation is an error even where there is no image to make.
  choose_entries(contents.kernels, options.specializations, source.path, false);
  std::vector<Image> images;
  images.reserve(targets.size());
  for (const std::string& target : targets) {
    const std::vector<Entry> entries = choose_entries(contents.kernels, options.specializations,
                                                      source.path, has_narrow_variants(target));
    // A forked child must not find the linker half way through a job.
    platform::ForkSafeMutex no_fork(platform::LockRank::kernel);
    const std::scoped_lock lock(no_fork);
    images.push_back(load_compiler(source.path).generate(contents, {target, {}}, entries));
  }

  BuiltModule built;
  for (const Dependency& dependency : contents.dependencies) {
    if (!dependency.digest.empty()) built.headers.push_back(dependency.path);
  }
  // What describes this machine stays out of the file.
  ModuleContents shipped{.options = options.compile,
                         .kernels = std::move(contents.kernels),
                         .images = std::move(images)};
  shipped.options.include_dirs.clear();
  if (portable) shipped.portable = std::move(contents.portable);
  built.bytes = encode_module(shipped, source.path);
  return built;
}

}  // namespace

Variant with_plain_views(Variant variant, const Signature& kernel, bool narrow) {
  variant.narrow = narrow && kernel.index_rank > 0;
  const ArgumentLayout layout = lay_out_arguments(kernel);
  variant.aligned = variant.narrow && layout.gains_from_alignment();
  const std::vector<Slot>& slots = layout.slots;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (!slots[index].is_window()) continue;
    variant.slots.resize(slots.size());
    variant.slots[index] = {
        .unit_stride = slots[index].kind == ParameterKind::view && slots[index].rank > 0,
        .unaliased = true};
  }
  return variant;
}

BuiltModule build_module(std::string_view source, const BuildOptions& options,
                         std::string_view name) {
  return build({std::string(name), std::string(source)}, options);
}

BuiltModule build_module_file(const std::string& path, const BuildOptions& options) {
  return build(read_source(path), options);
}

bool is_module_file(std::span<const std::byte> bytes) { return has_module_magic(bytes); }

ModuleInfo inspect_module(std::span<const std::byte> bytes, std::string_view name) {
  ModuleInfo info;
  ModuleContents contents = decode_module(bytes, name, &info.format);
  info.options = std::move(contents.options);
  for (KernelInfo& kernel : contents.kernels) info.kernels.push_back(std::move(kernel.signature));
  info.images = std::move(contents.images);
  info.portable_bytes = contents.portable.size();
  return info;
}

std::vector<std::byte> native_code(const Image& image) {
  if (image.target.name != device_abi::kVulkanTarget) return image.code;
  const std::vector<std::uint32_t> spirv = link_vulkan_code(decode_vulkan_code(image));
  const auto bytes = std::as_bytes(std::span(spirv));
  return {bytes.begin(), bytes.end()};
}

ModuleInfo inspect_module_file(const std::string& path) {
  return inspect_module(platform::read_file(path, kMaxModuleBytes), path);
}

}  // namespace kiln

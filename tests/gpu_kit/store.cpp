#include "tests/gpu_kit/store.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include "image/module_file.hpp"
#include "platform/fail.hpp"
#include "platform/files.hpp"
#include "platform/hash.hpp"

namespace kiln::kit {
namespace {

std::string digest_with(const CompileOptions& options, std::string_view text) {
  return platform::digest(fmt::format("{}\n{} {} {} {}\n{}\n{}\n{}", compiler_build_id(),
                                      options.bounds_checks, options.fast_math, options.debug,
                                      options.lanes, fmt::join(options.defines, "\t"),
                                      fmt::join(options.include_dirs, "\t"), text));
}

}  // namespace

std::string source_file_name(const Source& source, const CompileOptions& options) {
  return digest_with(options, source.path + "\n" + source.text) + ".source";
}

std::string variant_file_name(const ModuleContents& module, const Entry& entry) {
  std::string text = platform::digest(module.portable) + entry.kernel;
  for (const Assumptions& slot : entry.variant.slots) {
    text += fmt::format("\n{} {} {} {} {} {}", slot.unit_stride, slot.unaliased, slot.fixed,
                        slot.value, slot.tiled, fmt::join(slot.layout, ","));
  }
  if (entry.variant.listed) text += entry.variant.box.to_string();
  return digest_with(module.options, text).append(kVariantSuffix);
}

const KernelInfo& kernel_of(const ModuleContents& module, const Entry& entry) {
  for (const KernelInfo& kernel : module.kernels) {
    if (kernel.signature.name == entry.kernel) return kernel;
  }
  fail(ErrorCode::not_found, "the module has no kernel '{}'", entry.kernel);
}

ModuleContents read_module(const std::string& path) {
  const std::vector<std::byte> packed = platform::read_file(path, kMaxModuleBytes);
  const std::uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  std::vector<std::byte> bytes(size <= kMaxModuleBytes ? size : 0);
  if (ZSTD_isError(ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size())) !=
      0) {
    fail(ErrorCode::invalid_file, "the kit's file '{}' is damaged", path);
  }
  return decode_module(bytes, path);
}

// The images of one variant are much alike, and shrink many times over.
void write_module(const std::string& path, const ModuleContents& contents) {
  constexpr int kLevel = 9;
  const std::vector<std::byte> bytes = encode_module(contents, path);
  std::vector<std::byte> packed(ZSTD_compressBound(bytes.size()));
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), kLevel);
  if (ZSTD_isError(size) != 0) fail(ErrorCode::internal, "cannot compress '{}'", path);
  platform::write_file_atomically(path, std::span(packed).first(size));
}

}  // namespace kiln::kit

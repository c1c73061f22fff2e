// Fuzzes the module reader. Any input is refused as an invalid file, or else survives a round trip.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <kiln/error.hpp>
#include <kiln/module_file.hpp>

#include "core/modules/kernel_names.hpp"
#include "image/module_file.hpp"

namespace {

// What the runtime and `kiln inspect` do with a module that was accepted. None of it may throw.
void use(const kiln::ModuleContents& contents) {
  for (const kiln::KernelInfo& kernel : contents.kernels) {
    kernel.signature.to_string();
    kiln::normalize_kernel_name(kernel.signature.name);
    const kiln::ArgumentLayout layout = kiln::lay_out_arguments(kernel.signature);
    for (const kiln::Site& site : kernel.sites) {
      kiln::format_site(site, std::vector<std::uint64_t>(site.word_count(), ~0ULL), layout.slots);
    }
  }
  for (const kiln::Image& image : contents.images) {
    for (const kiln::Entry& entry : image.entries) {
      const std::size_t kernel = kiln::find_kernel(contents.kernels, entry.kernel, "input");
      kiln::describe_variant(contents.kernels[kernel].signature, entry.variant);
    }
  }
}

void check(std::span<const std::byte> file) {
  kiln::ModuleContents contents;
  try {
    contents = kiln::decode_module(file, "input");
  } catch (const kiln::Error& error) {
    if (error.code() != kiln::ErrorCode::invalid_file) throw;
    return;
  }
  use(contents);
  if (kiln::decode_module(kiln::encode_module(contents, "input"), "input") != contents)
    std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto input = std::as_bytes(std::span(data, size));
  check(input);
  // No mutation gets past the checksum, so the body is also tried in a new envelope.
  constexpr std::size_t kHeader = 20;
  constexpr std::size_t kChecksum = 32;
  if (size >= kHeader + kChecksum) {
    check(kiln::seal_module(input.subspan(kHeader, size - kHeader - kChecksum)));
  }
  return 0;
}

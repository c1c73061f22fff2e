// WebAssembly has one memory, which only grows, so pages come from the C library's heap.
#include <cstdlib>
#include <kiln/device.hpp>

#include "backends/cpu/mapping.hpp"

namespace kiln::cpu {

void Unmap::operator()(std::byte* pages) const { std::free(pages); }

// Of the 2 GiB that there are, the runtime and other tensors need some too.
std::uint64_t largest_mapping() { return std::uint64_t{3} << 29U; }

Mapping map_pages(std::uint64_t bytes) {
  constexpr std::size_t kUnit = Device::kSlabAlignment;
  if (bytes > largest_mapping()) return nullptr;
  const std::size_t size = (static_cast<std::size_t>(bytes) / kUnit + 1) * kUnit;
  return {static_cast<std::byte*>(std::aligned_alloc(kUnit, size)), Unmap{size}};
}

Mapping map_lazily(std::uint64_t /*bytes*/) { return nullptr; }

bool can_map_lazily() { return false; }

}  // namespace kiln::cpu

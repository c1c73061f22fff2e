#include "backends/cpu/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

namespace kiln::cpu {
namespace {

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

Mapping map(std::uint64_t bytes, int flags) {
  if (bytes > std::numeric_limits<std::size_t>::max() / 2) return nullptr;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t size = (std::max<std::size_t>(bytes, 1) + page - 1) / page * page;
  // One huge page would make the first slab of an idle executor resident as a whole.
  const bool huge = size > kHugePageBytes;
  const std::size_t slack = huge ? kHugePageBytes : 0;

  void* mapped = mmap(nullptr, size + slack, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  auto* start = static_cast<std::byte*>(mapped);
  if (huge) {
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(start) % kHugePageBytes;
    if (head != 0) munmap(start, head);
    start += head;
    munmap(start + size, slack - head);
    madvise(start, size, MADV_HUGEPAGE);
  }
  return {start, Unmap{size}};
}

}  // namespace

void Unmap::operator()(std::byte* pages) const { munmap(pages, bytes); }

Mapping map_pages(std::uint64_t bytes) { return map(bytes, 0); }

// It fills from its start, so past this much, the last huge page wastes at most an eighth.
Mapping map_lazily(std::uint64_t bytes) {
  constexpr std::size_t kSmallPagesBytes = 8 * kHugePageBytes;
  Mapping mapping = map(bytes, MAP_NORESERVE);
  if (mapping) {
    madvise(mapping.get(), std::min(mapping.get_deleter().bytes, kSmallPagesBytes),
            MADV_NOHUGEPAGE);
  }
  return mapping;
}

std::uint64_t largest_mapping() { return 0; }

bool can_map_lazily() { return true; }

}  // namespace kiln::cpu

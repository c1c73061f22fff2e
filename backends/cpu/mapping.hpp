#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace kiln::cpu {

struct Unmap {
  std::size_t bytes = 0;
  void operator()(std::byte* pages) const;
};

/// Pages that come straight from the system and go straight back, with no allocator between.
using Mapping = std::unique_ptr<std::byte, Unmap>;

/// Null if the system refuses. A large mapping is aligned for huge pages, and asks for them.
Mapping map_pages(std::uint64_t bytes);

/// The most that map_pages() takes, or 0 if only the memory limits it.
std::uint64_t largest_mapping();

/// Like map_pages(), for memory of which little may be used: the system sets none aside for it.
Mapping map_lazily(std::uint64_t bytes);
bool can_map_lazily();

}  // namespace kiln::cpu

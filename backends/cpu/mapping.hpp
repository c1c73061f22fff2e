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

/// The same, for memory of which little may be used: the system sets none aside for it.
Mapping map_lazily(std::uint64_t bytes);
bool can_map_lazily();

}  // namespace kiln::cpu

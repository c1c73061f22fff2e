#pragma once

#include <cstdint>

namespace kiln {

/// The state of an executor's device memory.
struct MemoryStats {
  std::uint64_t used_bytes = 0;  ///< In live allocations, each rounded up to its alignment.
  std::uint64_t peak_used_bytes = 0;
  std::uint64_t reserved_bytes = 0;  ///< Taken from the device, used or not.
  std::uint64_t peak_reserved_bytes = 0;
  std::uint64_t largest_free_bytes = 0;  ///< The largest piece available without growing.
  std::uint64_t allocations = 0;         ///< Live ones.
  std::uint64_t slabs = 0;
};

}  // namespace kiln

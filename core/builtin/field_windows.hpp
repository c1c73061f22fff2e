// What the host and the kernels of field_copies.hpp share.
#pragma once

#include <cstdint>
#include <kiln/kernel/abi.hpp>

namespace kiln::fields {

/// A box of cells.
struct Window {
  std::int32_t first[device_abi::kMaxRank];
  std::uint32_t extent[device_abi::kMaxRank];
};

/// How the entries of a list lead to the active cells, which are adjacent within each.
struct CellRuns {
  std::uint32_t list;
  std::uint32_t first_level;  ///< The first that an entry's cells differ in.
  std::uint32_t cells;
  std::uint32_t scale;  ///< What an entry's index is multiplied by, to give that of its first cell.
};

enum class Destination : std::uint32_t {
  window,
  list,
  nowhere,  ///< The cells in the window become zero.
};

}  // namespace kiln::fields

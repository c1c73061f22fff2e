// The order in which a stencil's items run.
#pragma once

#include <cstdint>
#include <span>

#include "image/cpu_abi.hpp"

namespace kiln::cpu {

/// A plane is the items of one step along a stencil's axis. Where the planes that a step reads are
/// too large for the cache, each is cut into tiles, and one tile is followed through a band of
/// planes before the next. Bands keep a thread's share of a launch in one part of the memory.
struct Tiling {
  static constexpr std::int64_t kBandPlanes = 32;

  std::int64_t planes = 0;  ///< 0 if items run in row-major order.
  std::int64_t plane_items = 0;
  std::int64_t tile_items = 0;

  /// Items that are adjacent in both orders.
  struct Run {
    std::int64_t first;
    std::int64_t count;
  };
  /// The longest run that begins with the item that has this place in the order.
  Run run_at(std::int64_t place) const;
};

/// For a launch that is not empty, on cores that each have a cache of `cache_bytes`.
Tiling tile_launch(const device_abi::CpuEntry& code, std::span<const std::uint64_t> extents,
                   std::uint64_t cache_bytes);

}  // namespace kiln::cpu

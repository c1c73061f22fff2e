#include "backends/cpu/tiling.hpp"

#include <algorithm>

#include "backends/cpu/task.hpp"

namespace kiln::cpu {
namespace {

// A tile's edges are read twice, and prefetchers need long runs, so smaller ones lose.
constexpr std::int64_t kLeastTileItems = 4096;
constexpr std::int64_t kLeastTileRows = 8;

}  // namespace

Tiling::Run Tiling::run_at(std::int64_t place) const {
  const std::int64_t first_plane = place / plane_items / kBandPlanes * kBandPlanes;
  const std::int64_t depth = std::min(kBandPlanes, planes - first_plane);
  const std::int64_t in_band = place - (first_plane * plane_items);
  const std::int64_t tile_begin = in_band / depth / tile_items * tile_items;
  const std::int64_t width = std::min(tile_items, plane_items - tile_begin);
  const std::int64_t in_column = in_band - (tile_begin * depth);
  const std::int64_t plane = first_plane + (in_column / width);
  return {(plane * plane_items) + tile_begin + (in_column % width), width - (in_column % width)};
}

Tiling tile_launch(const device_abi::CpuEntry& code, std::span<const std::uint64_t> extents,
                   std::uint64_t cache_bytes) {
  if (code.stencil_bytes == 0 || std::size_t{code.stencil_axis} + 1 >= extents.size()) return {};
  Tiling tiling{.planes = 1, .plane_items = 1};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    (axis <= code.stencil_axis ? tiling.planes : tiling.plane_items) *=
        static_cast<std::int64_t>(extents[axis]);
  }
  const auto row_items = static_cast<std::int64_t>(extents.back());
  const auto fitting = static_cast<std::int64_t>(cache_bytes / 2 / code.stencil_bytes);
  const bool has_rows = row_items < tiling.plane_items;
  const std::int64_t grain = has_rows ? row_items : kVectorItems;
  const std::int64_t grains = std::max({fitting / grain, kLeastTileItems / grain, kLeastTileRows});
  if (tiling.planes == 1 || tiling.plane_items / grain / 2 < grains) return {};
  tiling.tile_items = grains * grain;
  return tiling;
}

}  // namespace kiln::cpu

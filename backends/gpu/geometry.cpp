#include "backends/gpu/geometry.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kiln::gpu {
namespace {

// Below 2^31, and a multiple of every block, so that later pieces stay aligned.
constexpr std::int64_t kMaxPieceExtent = std::int64_t{1} << 30;
constexpr std::uint32_t kMaxBlockDepth = 64;

// Items along the grid's three axes.
struct Items {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;
};

Items items_of(const device_abi::LaunchHeader& header, int rank) {
  Items items;
  if (rank >= 1) items.x = header.extent[rank - 1];
  if (rank >= 2) items.y = header.extent[rank - 2];
  for (int axis = 0; axis < rank - 2; ++axis) items.z *= header.extent[axis];
  return items;
}

// The least power of two that covers `items`, up to `most`.
std::uint32_t cover(std::int64_t items, std::uint32_t most) {
  return items >= most ? most : std::bit_ceil(static_cast<std::uint32_t>(items));
}

double count_of(const Items& items) {
  return static_cast<double>(items.x) * static_cast<double>(items.y) * static_cast<double>(items.z);
}

// A wave runs along x, where memory is adjacent. The other waves make a tile, whose rows share
// what a stencil reads, and they go back to x only where the range has no rows for them.
Dim3 choose_block(const Items& items, std::uint32_t threads, const Limits& limits) {
  const std::uint32_t wave = limits.wave_threads;
  Dim3 block;
  block.x = std::max(cover(items.x, wave), limits.least_row_threads);
  block.y = cover(items.y, threads / block.x);
  block.z = cover(items.z, std::min(threads / (block.x * block.y), kMaxBlockDepth));
  const std::uint32_t rows = block.y * block.z;
  block.x = std::max({cover(items.x, threads / rows), wave / rows, limits.least_row_threads});
  return block;
}

std::uint32_t blocks_for(std::int64_t items, std::uint32_t threads) {
  return static_cast<std::uint32_t>((std::min(items, kMaxPieceExtent) + threads - 1) / threads);
}

}  // namespace

Pieces::Pieces(const device_abi::LaunchHeader& whole, int rank, const Occupancy& occupancy,
               const Limits& limits, const std::optional<ListCount>& count)
    : whole_(whole),
      piece_(whole),
      rank_(rank),
      max_blocks_(occupancy.max_blocks),
      group_threads_(occupancy.group_threads),
      max_grid_(limits.grid) {
  if (group_threads_ == 0) {
    block_ = choose_block(items_of(whole, rank), occupancy.block_threads, limits);
  } else {  // AMD counts a grid's threads in 32 bits.
    max_grid_.x = std::min<std::uint32_t>(max_grid_.x, kMaxPieceExtent / group_threads_);
  }
  if (count) {
    fit_list(*count, occupancy);
    return;
  }
  const Items items = items_of(whole, rank);
  const Dim3 grid = max_blocks_ != 0 ? grid_for(whole) : max_grid_;
  std::int64_t spare_steps = max_blocks_ != 0 ? occupancy.max_steps : 1;
  const auto reach = [&](std::int64_t wanted, std::int64_t blocks, std::int64_t threads) {
    if (spare_steps == 0) return kMaxPieceExtent;
    const std::int64_t steps = std::min(spare_steps, ((wanted - 1) / (blocks * threads)) + 1);
    spare_steps /= steps;
    return std::min(blocks * threads * steps, kMaxPieceExtent);
  };
  if (rank >= 1) steps_[rank - 1] = reach(items.x, grid.x, block_.x);
  if (rank >= 2) steps_[rank - 2] = reach(items.y, grid.y, block_.y);
  if (rank >= 3) steps_[rank - 3] = reach(items.z, grid.z, block_.z);
  if (rank == 4) steps_[0] = steps_[1] / std::min(whole.extent[1], steps_[1]);
  for (int axis = 0; axis < rank; ++axis) place(axis, 0);
}

void Pieces::fit_list(const ListCount& count, const Occupancy& occupancy) {
  block_ = {group_threads_ != 0 ? group_threads_ : occupancy.block_threads};
  const double wanted = std::ceil(count_of(items_of(whole_, rank_)) * count.most / block_.x);
  const std::uint32_t resident = std::max(occupancy.resident_threads / block_.x, 1U);
  const std::uint32_t most = std::min(max_blocks_ != 0 ? max_blocks_ : resident, max_grid_.x);
  list_grid_ = {static_cast<std::uint32_t>(std::clamp<double>(wanted, 1, most))};
  rank_ = 0;
}

void Pieces::place(int axis, std::int64_t offset) {
  piece_.origin[axis] = whole_.origin[axis] + offset;
  piece_.extent[axis] = std::min(steps_[axis], whole_.extent[axis] - offset);
}

Dim3 Pieces::grid_for(const device_abi::LaunchHeader& range) const {
  const Items items = items_of(range, rank_);
  Dim3 grid{blocks_for(items.x, block_.x), blocks_for(items.y, block_.y),
            blocks_for(items.z, block_.z)};
  if (max_blocks_ == 0) return grid;
  grid.x = std::min({grid.x, max_grid_.x, max_blocks_});
  grid.y = std::min({grid.y, max_grid_.y, max_blocks_ / grid.x});
  grid.z = std::min({grid.z, max_grid_.z, max_blocks_ / (grid.x * grid.y)});
  return grid;
}

bool Pieces::advance() {
  for (int axis = rank_ - 1; axis >= 0; --axis) {
    const std::int64_t done = piece_.origin[axis] - whole_.origin[axis] + piece_.extent[axis];
    const bool more = done < whole_.extent[axis];
    place(axis, more ? done : 0);
    if (more) return true;
  }
  return false;
}

}  // namespace kiln::gpu

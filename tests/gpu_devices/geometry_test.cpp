#include "backends/gpu/geometry.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <tuple>
#include <vector>

namespace kiln::gpu {
namespace {

constexpr Limits kReal{32, {0x7fffffff, 0xffff, 0xffff}};

Pieces pieces_of(const std::vector<std::int64_t>& extents, const Occupancy& occupancy = {256, 0}) {
  device_abi::LaunchHeader header{.extent = {1, 1, 1, 1}};
  std::ranges::copy(extents, header.extent);
  return {header, static_cast<int>(extents.size()), occupancy, kReal};
}

auto parts(const Dim3& size) { return std::tuple<int, int, int>(size.x, size.y, size.z); }

TEST(Geometry, BlocksFollowTheShapeOfTheRange) {
  EXPECT_EQ(parts(pieces_of({}).block()), std::tuple(32, 1, 1));
  EXPECT_EQ(parts(pieces_of({1000}).block()), std::tuple(256, 1, 1));
  EXPECT_EQ(parts(pieces_of({1000}, {128, 0}).block()), std::tuple(128, 1, 1));
  EXPECT_EQ(parts(pieces_of({1000, 1000}).block()), std::tuple(32, 8, 1));
  EXPECT_EQ(parts(pieces_of({2, 1000}).block()), std::tuple(128, 2, 1));
  EXPECT_EQ(parts(pieces_of({1000, 3}).block()), std::tuple(4, 64, 1));
  EXPECT_EQ(parts(pieces_of({1000, 2, 2}).block()), std::tuple(2, 2, 64));
  EXPECT_EQ(parts(pieces_of({1000, 1000}).grid()), std::tuple(32, 125, 1));
  EXPECT_EQ(parts(pieces_of({1000, 1000}, {256, 100}).grid()), std::tuple(32, 3, 1));
}

std::int64_t items_in(const device_abi::LaunchHeader& header) {
  return header.extent[0] * header.extent[1] * header.extent[2] * header.extent[3];
}

bool overlap(const device_abi::LaunchHeader& a, const device_abi::LaunchHeader& b) {
  for (int axis = 0; axis < device_abi::kMaxRank; ++axis) {
    if (a.origin[axis] >= b.origin[axis] + b.extent[axis]) return false;
    if (b.origin[axis] >= a.origin[axis] + a.extent[axis]) return false;
  }
  return true;
}

void expect_launchable(const Pieces& pieces, int rank, const Occupancy& occupancy,
                       const Limits& limits) {
  const Dim3 block = pieces.block();
  const Dim3 grid = pieces.grid();
  EXPECT_EQ(block.count() % limits.wave_threads, 0U);
  EXPECT_TRUE(block.count() <= occupancy.block_threads && block.z <= 64 && grid.count() > 0);
  EXPECT_TRUE(grid.x <= limits.grid.x && grid.y <= limits.grid.y && grid.z <= limits.grid.z);
  std::array<std::int64_t, 3> items{1, 1, 1};
  for (int axis = 0; axis < rank; ++axis) {
    items[std::min(rank - 1 - axis, 2)] *= pieces.header().extent[axis];
  }
  EXPECT_LT(std::ranges::max(items), std::int64_t{1} << 31);
  if (occupancy.max_blocks != 0) {
    EXPECT_LE(grid.count(), occupancy.max_blocks);
    const auto steps = [](std::int64_t count, std::int64_t threads) {
      return (count + threads - 1) / threads;
    };
    if (occupancy.max_steps == 0) return;
    EXPECT_LE(steps(items[0], grid.x * block.x) * steps(items[1], grid.y * block.y) *
                  steps(items[2], grid.z * block.z),
              occupancy.max_steps);
  } else {
    EXPECT_TRUE(grid.x * block.x >= items[0] && grid.y * block.y >= items[1] &&
                grid.z * block.z >= items[2]);
  }
}

void expect_partition(const device_abi::LaunchHeader& whole, int rank, const Occupancy& occupancy,
                      const Limits& limits) {
  std::vector<device_abi::LaunchHeader> seen;
  std::int64_t items = 0;
  Pieces pieces(whole, rank, occupancy, limits);
  do {
    const device_abi::LaunchHeader& piece = pieces.header();
    expect_launchable(pieces, rank, occupancy, limits);
    for (int axis = 0; axis < rank; ++axis) {
      ASSERT_GE(piece.origin[axis], whole.origin[axis]);
      ASSERT_LE(piece.origin[axis] + piece.extent[axis], whole.origin[axis] + whole.extent[axis]);
    }
    ASSERT_FALSE(std::ranges::any_of(seen, [&](const auto& old) { return overlap(old, piece); }));
    seen.push_back(piece);
    items += items_in(piece);
  } while (pieces.advance());
  EXPECT_EQ(items, items_in(whole));
}

TEST(Geometry, PiecesPartitionAnyRangeOnASmallGrid) {
  std::mt19937 random(5);
  for (int round = 0; round < 500; ++round) {
    const int rank = round % 5;
    device_abi::LaunchHeader whole{.extent = {1, 1, 1, 1}};
    for (int axis = 0; axis < rank; ++axis) {
      whole.origin[axis] = static_cast<int>(random() % 100) - 50;
      whole.extent[axis] = 1 + (random() % (2U << (random() % (13 - (2 * rank)))));
    }
    expect_partition(whole, rank, {64U << (random() % 3), round % 3 == 0 ? 5U : 0U, round % 7U},
                     {32U << (random() % 2), {3, 4, 5}});
  }
}

TEST(Geometry, PiecesPartitionHugeRanges) {
  constexpr std::int64_t kHuge = (std::int64_t{1} << 32) + 7;
  for (const Occupancy occupancy : {Occupancy{256, 0}, Occupancy{256, 1024}}) {
    expect_partition({.origin = {-kHuge}, .extent = {kHuge, 1, 1, 1}}, 1, occupancy, kReal);
    expect_partition({.extent = {kHuge, 1, 1, 1}}, 2, occupancy, kReal);
    expect_partition({.extent = {70000, 100, 100, 1}}, 3, occupancy, kReal);
    expect_partition({.extent = {60000, 60000, 1, 2}}, 4, occupancy, kReal);
  }
}

}  // namespace
}  // namespace kiln::gpu

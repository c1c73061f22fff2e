// How a range becomes blocks and grids, by the rules of image/gpu_abi.hpp.
#pragma once

#include <array>
#include <cstdint>
#include <kiln/commands.hpp>
#include <kiln/kernel/abi.hpp>
#include <optional>

namespace kiln::gpu {

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  std::uint64_t count() const { return std::uint64_t{x} * y * z; }
};

/// What a device allows.
struct Limits {
  std::uint32_t wave_threads = 0;
  Dim3 grid;
  std::uint32_t least_row_threads = 1;  ///< Of a block along x: a power of two, up to a wave.
};

/// How one kernel fills a device.
struct Occupancy {
  std::uint32_t block_threads = 0;  ///< A power of two, of whole waves.
  /// The most blocks for a kernel that steps over its range. 0 if it runs one item per thread.
  std::uint32_t max_blocks = 0;
  /// The most items that a thread of such a kernel may step over. 0 for any number.
  std::uint32_t max_steps = 0;
  std::uint32_t resident_threads = 0;  ///< Those that the device runs at once.
  /// The items of a kernel's Group, which make a block. With it, the range counts groups.
  std::uint32_t group_threads = 0;
};

/// The pieces of a range that is not empty, each of which one grid covers. Nearly all have one.
class Pieces {
 public:
  /// Starts at the first piece. `count` is as in LaunchCommand.
  Pieces(const device_abi::LaunchHeader& whole, int rank, const Occupancy& occupancy,
         const Limits& limits, const std::optional<ListCount>& count = {});

  const device_abi::LaunchHeader& header() const { return piece_; }
  Dim3 block() const { return group_threads_ != 0 ? Dim3{group_threads_} : block_; }
  Dim3 grid() const { return list_grid_ ? *list_grid_ : grid_for(piece_); }

  /// Moves to the next piece, unless this is the last.
  bool advance();

 private:
  Dim3 grid_for(const device_abi::LaunchHeader& range) const;
  void fit_list(const ListCount& count, const Occupancy& occupancy);
  void place(int axis, std::int64_t offset);

  device_abi::LaunchHeader whole_;
  device_abi::LaunchHeader piece_;
  int rank_;
  std::uint32_t max_blocks_;
  std::uint32_t group_threads_;
  Dim3 max_grid_;
  Dim3 block_;  // The part of the range that a block covers.
  std::optional<Dim3> list_grid_;
  std::array<std::int64_t, device_abi::kMaxRank> steps_{};
};

}  // namespace kiln::gpu

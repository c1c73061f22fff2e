// Checks many kernels, in child processes, so that a crash or a hang is traced to its seed.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/random_kernels/random_kernel.hpp"

namespace kiln::random_kernels {

inline constexpr std::size_t kMaxLaneCounts = 8;

struct Campaign {
  std::uint64_t first_seed = 0;
  std::uint64_t count = 1;
  std::string device = "auto";
  /// The builds to compare with that for one lane. If empty, the host's build is the reference.
  std::vector<int> lanes;
  int jobs = 1;
  std::string cache;  ///< A folder for compiled kernels, or empty for none.
  std::function<RandomKernel(std::uint64_t, Floats)> generate = generate_kernel;

  Floats floats() const { return lanes.empty() ? Floats::portable : Floats::any; }
};

struct Tally {
  int agreed = 0;
  int wrong = 0;    ///< Kernels that differed, were refused or crashed, and batches that crashed.
  int failing = 0;  ///< Of those that agreed, the ones in which an item fails.
  int aliased = 0;  ///< And the ones that write to a tensor that is passed twice.
  /// And, for each of Campaign::lanes, the ones that ran with that many.
  std::array<int, kMaxLaneCounts> vectorised{};
};

/// Reports each wrong kernel on stdout: the first few with their source.
Tally run_campaign(const Campaign& campaign);

}  // namespace kiln::random_kernels

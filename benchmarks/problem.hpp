// The workloads' sizes and inputs.
#pragma once

#include <cstdint>

namespace kiln::bench {

/// How large a workload is.
struct Size {
  int n;     ///< Elements or bodies; or the side of a square, a cube or mpm's grid.
  int runs;  ///< Timed runs, after one that warms up.
};

/// Element i of input stream `salt`, uniform in [0, 1).
inline float uniform(std::uint32_t i, std::uint32_t salt) {
  std::uint32_t x = i * 0x9E3779B1u + salt * 0x85EBCA77u;
  x = (x ^ (x >> 15)) * 0x2C1B3C6Du;
  x = (x ^ (x >> 12)) * 0x297A2D39u;
  return static_cast<float>((x ^ (x >> 15)) >> 8) / (1 << 24);
}

inline constexpr int kEscapeLimit = 256;
inline constexpr int kLaunchElements = 1024;

/// A coarser grid takes longer steps, so that a small run also meets the floor.
inline float mpm_time_step(int side) { return 1e-4f * 256 / static_cast<float>(side); }

}  // namespace kiln::bench

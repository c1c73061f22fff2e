// The inputs of the extra workloads, which their references share.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "benchmarks/problem.hpp"

namespace kiln::bench {

inline constexpr int kHistogramBins = 256;
inline constexpr float kRelaxation = 1.2f;

/// What element i of an output counts for in its check value, so that its place matters.
inline double check_weight(std::int64_t i) { return uniform(static_cast<std::uint32_t>(i), 99); }

/// Walls around a square lattice, and a disc within it.
std::vector<std::uint8_t> solid_cells(int side);

/// Compressed rows of 4 to 35 entries near the diagonal. The values are input stream 15.
struct SparsePattern {
  explicit SparsePattern(int rows);

  std::vector<int> starts;
  std::vector<int> columns;
};

/// A cube of particles, each near a point of the unit lattice.
struct Cloud {
  static constexpr float kRadius = 1.8f;
  static constexpr int kListLength = 64;

  explicit Cloud(int side);

  std::vector<std::array<float, 3>> positions;
  std::vector<int> counts;
  std::vector<int> neighbours;  ///< A list per particle, of the others within kRadius.
};

}  // namespace kiln::bench

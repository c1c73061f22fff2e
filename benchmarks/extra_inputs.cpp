#include "benchmarks/extra_inputs.hpp"

#include <cmath>

namespace kiln::bench {

std::vector<std::uint8_t> solid_cells(int side) {
  std::vector<std::uint8_t> solid;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const bool wall = x == 0 || y == 0 || x == side - 1 || y == side - 1;
      solid.push_back(wall || std::hypot(x - 0.3 * side, y - 0.5 * side) < 0.12 * side ? 1 : 0);
    }
  }
  return solid;
}

SparsePattern::SparsePattern(int rows) : starts{0} {
  for (int row = 0; row < rows; ++row) {
    const int length = 4 + static_cast<int>(32 * uniform(row, 13));
    for (int k = 0, column = row; k < length; ++k) {
      columns.push_back(column % rows);
      column += 1 + static_cast<int>(200 * uniform(columns.size(), 14));
    }
    starts.push_back(static_cast<int>(columns.size()));
  }
}

Cloud::Cloud(int side) {
  const int count = side * side * side;
  const auto lattice_point = [](int i, int n) { return std::array{i / (n * n), i / n % n, i % n}; };
  positions.resize(count);
  for (int i = 0; i < count; ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      positions[i][axis] =
          static_cast<float>(lattice_point(i, side)[axis]) + 0.3f * uniform(3 * i + axis, 17);
    }
  }

  counts.resize(count);
  neighbours.resize(std::size_t{kListLength} * count);
  for (int i = 0; i < count; ++i) {
    const std::array<int, 3> own = lattice_point(i, side);
    for (int near = 0; near < 125; ++near) {  // No neighbour is over two points away on an axis.
      const std::array<int, 3> step = lattice_point(near, 5);
      int j = 0;
      for (int axis = 0; axis < 3 && j >= 0; ++axis) {
        const int at = own[axis] + step[axis] - 2;
        j = at < 0 || at >= side ? -1 : j * side + at;
      }
      if (j < 0 || j == i) continue;
      float squared = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const float apart = positions[i][axis] - positions[j][axis];
        squared += apart * apart;
      }
      if (squared < kRadius * kRadius) neighbours[std::size_t{kListLength} * i + counts[i]++] = j;
    }
  }
}

}  // namespace kiln::bench

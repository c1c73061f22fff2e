#pragma once

#include <vector>

#include "model.hpp"

namespace neighbours {

/// Of the hexagonal lattice. Its first three shells are within the search radius.
inline constexpr double kSpacing = 1 / 2.3;

/// An ideal gas and a crystal side by side, with equal size and density.
struct Scene {
  /// With about this many particles, since the crystal takes all the sites in its disc.
  explicit Scene(int particle_count);

  Disc gas;
  Disc crystal;
  int gas_count;  ///< Its particles come first.
  std::vector<Vec2> positions;
};

}  // namespace neighbours

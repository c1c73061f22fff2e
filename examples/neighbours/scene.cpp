#include "scene.hpp"

#include <cmath>
#include <numbers>

namespace neighbours {
namespace {

/// Short distances between such points square without rounding, so every device agrees with the
/// host about a pair at the very edge of the radius.
Vec2 snapped(Vec2 position) { return round(position * 1024) / 1024; }

}  // namespace

Scene::Scene(int particle_count) : gas_count(particle_count / 2) {
  const double row_height = kSpacing * std::numbers::sqrt3 / 2;
  const auto radius =
      static_cast<float>(std::sqrt(gas_count * kSpacing * row_height / std::numbers::pi));
  gas = {{-radius - 1, 0}, radius};
  crystal = {{radius + 1, 0}, radius};

  kiln::Random random(1, 0);
  while (std::ssize(positions) < gas_count) {
    const Vec2 share{random.uniform(), random.uniform()};
    const Vec2 position = snapped(gas.centre + radius * (2 * share - 1));
    if (gas.contains(position)) positions.push_back(position);
  }

  const int reach = static_cast<int>(radius / row_height) + 1;
  for (int row = -reach; row <= reach; ++row) {
    for (int column = -reach; column <= reach; ++column) {
      const Vec2 position =
          snapped(crystal.centre + Vec2((column + row / 2.0) * kSpacing, row * row_height));
      if (crystal.contains(position)) positions.push_back(position);
    }
  }
}

}  // namespace neighbours

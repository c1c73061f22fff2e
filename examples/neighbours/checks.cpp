#include "checks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace neighbours {
namespace {

constexpr double kMostDistances = 5e8;

int count_inside(const Scene& scene, const Disc& region) {
  return static_cast<int>(
      std::ranges::count_if(scene.positions, [&](Vec2 p) { return region.contains(p); }));
}

}  // namespace

void check_gas(const Scene& scene, const Search& search) {
  const Disc region = scene.gas.interior();
  const double ring_share = 1.0 / kRings / (scene.gas.radius * scene.gas.radius);
  const double expected = ring_share * (scene.gas_count - 1) * count_inside(scene, region);
  const auto g = search.histogram(region).cast<double>() / expected;
  // Five standard deviations of a Poisson count in which each pair appears twice.
  const double tolerance = 5 * std::sqrt(2 / expected);
  for (const double value : g) {
    if (std::abs(value - 1) > tolerance) {
      throw std::runtime_error("the gas has a pair correlation of " + std::to_string(value) +
                               ", and not 1");
    }
  }
  std::printf("Gas: g(r) is from %.3f to %.3f, and chance allows 1 +- %.3f\n", min(g), max(g),
              tolerance);
}

void check_crystal(const Scene& scene, const Search& search) {
  const Disc region = scene.crystal.interior();
  const int sites = count_inside(scene, region);
  Histogram expected = Histogram::zero();
  for (const int squared_spacings : {1, 3, 4}) {
    expected[static_cast<int>(squared_spacings * kSpacing * kSpacing * kRings)] = 6 * sites;
  }
  if (search.histogram(region) != expected) {
    throw std::runtime_error("the crystal does not have three shells of 6 neighbours");
  }
  std::printf("Crystal: %d inner sites have three shells of 6 neighbours\n", sites);
}

void check_by_brute_force(const Scene& scene, const NeighbourLists& lists) {
  const std::vector<Vec2>& positions = scene.positions;
  const int count = static_cast<int>(positions.size());
  const int stride = static_cast<int>(std::ceil(count / kMostDistances * count));
  int compared = 0;
  for (int i = 0; i < count; i += stride, ++compared) {
    std::vector<int> expected;
    for (int j = 0; j < count; ++j) {
      if (squared_norm(positions[j] - positions[i]) < 1 && j != i) expected.push_back(j);
    }
    if (lists[i] != expected) {
      throw std::runtime_error("brute force finds other neighbours for particle " +
                               std::to_string(i));
    }
  }
  std::printf("Brute force agrees on all %d lists compared\n", compared);
}

}  // namespace neighbours

// Heat in a cube whose walls stay at zero. A rank's array is its slab of planes, with one more cell
// on every side: a wall, or a halo that holds a neighbour's plane.
#include <cmath>
#include <kiln/kernel.hpp>
#include <numbers>

using namespace kiln;

namespace {

constexpr double kRate = 0.125;  // The diffusivity, in cells and steps. Above 1/6 it is unstable.

/// A standing wave, with so many half periods along each axis. A step only shrinks it.
double wave(Vec<double, 3> halves, Vec<double, 3> cell, int size, int steps) {
  const Vec<double, 3> frequency = halves * std::numbers::pi / (size + 1);
  const auto sine = [](double x) { return std::sin(x); };
  const double shrink = 1 - 4 * kRate * squared_norm((frequency / 2).map(sine));
  return std::pow(shrink, static_cast<double>(steps)) * product((frequency * cell).map(sine));
}

double exact(Index<3> p, int first_plane, int size, int steps) {
  const Vec<double, 3> cell = p.cast<double>() + Vec<double, 3>(first_plane, 0, 0);
  return wave({1, 1, 1}, cell, size, steps) + wave({4, 2, 3}, cell, size, steps) / 2;
}

}  // namespace

KILN_KERNEL void start(Index<3> p, View<double, 3> heat, int first_plane, int size) {
  heat[p] = exact(p, first_plane, size, 0);
}

KILN_KERNEL void diffuse(Index<3> p, View<double, 3> next, View<const double, 3> heat) {
  const auto i = p[0], j = p[1], k = p[2];
  const double around = heat(i - 1, j, k) + heat(i + 1, j, k) + heat(i, j - 1, k) +
                        heat(i, j + 1, k) + heat(i, j, k - 1) + heat(i, j, k + 1);
  next[p] = heat[p] + kRate * (around - 6 * heat[p]);
}

KILN_KERNEL void compare(Index<3> p, View<const double, 3> heat, int first_plane, int size,
                         int steps, Max<double> error) {
  KILN_ASSERT(std::isfinite(heat[p]), "the heat is {}", heat[p]);  // Max would ignore a NaN.
  error.combine(std::abs(heat[p] - exact(p, first_plane, size, steps)));
}

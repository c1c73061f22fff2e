// D2Q9 lattice Boltzmann with BGK collisions and Guo's forcing, in lattice units. The channel is
// periodic along x, and has a wall half a cell outside its first and last rows.
#include <kiln/kernel.hpp>
using namespace kiln;

constexpr int kDirections = 9;
constexpr int kStepX[kDirections] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constexpr int kStepY[kDirections] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constexpr int kOpposite[kDirections] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
constexpr double kWeight[kDirections] = {4.0 / 9,  1.0 / 9,  1.0 / 9,  1.0 / 9, 1.0 / 9,
                                         1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36};

using Vec2 = Vec<double, 2>;
using Populations = Vec<double, kDirections>;

struct Moments {
  double density;
  Vec2 velocity;
};

Vec2 direction(int q) { return Vec<int, 2>{kStepX[q], kStepY[q]}.cast<double>(); }

// The lattice is (direction, y, x), so that neighbouring items touch adjacent numbers.
Populations arriving(View<const double, 3> lattice, Index<2> cell) {
  const int64_t y = cell[0], x = cell[1], height = lattice.extent(1), length = lattice.extent(2);
  Populations f;
  for (int q = 0; q < kDirections; ++q) {
    const int64_t from_y = y - kStepY[q], from_x = (x - kStepX[q] + length) % length;
    const bool from_wall = from_y < 0 || from_y >= height;
    f[q] = from_wall ? lattice(kOpposite[q], y, x) : lattice(q, from_y, from_x);
  }
  return f;
}

Moments moments(const Populations& f, Vec2 force) {
  Vec2 momentum = force / 2;
  for (int q = 0; q < kDirections; ++q) momentum += f[q] * direction(q);
  const double density = sum(f);
  return {density, momentum / density};
}

// At rest, with a sound wave along x, so that a mistake at the periodic ends changes the mass.
KILN_KERNEL void initialize(Index<2> cell, View<double, 3> lattice, double ripple) {
  const double density = 1 + ripple * cos(2 * M_PI * (cell[1] + 0.25) / lattice.extent(2));
  for (int q = 0; q < kDirections; ++q) lattice(q, cell[0], cell[1]) = kWeight[q] * density;
}

KILN_KERNEL void stream_and_collide(Index<2> cell, View<double, 3> next,
                                    View<const double, 3> lattice, double omega, Vec2 force) {
  const Populations f = arriving(lattice, cell);
  const auto [density, u] = moments(f, force);
  for (int q = 0; q < kDirections; ++q) {
    const Vec2 c = direction(q);
    const double cu = dot(c, u);
    const double equilibrium =
        kWeight[q] * density * (1 + 3 * cu + 4.5 * cu * cu - 1.5 * dot(u, u));
    const double source = kWeight[q] * dot(3 * (c - u) + 9 * cu * c, force);
    next(q, cell[0], cell[1]) = f[q] + omega * (equilibrium - f[q]) + (1 - omega / 2) * source;
  }
}

KILN_KERNEL void measure(Index<2> cell, View<Vec2, 2> velocity, Sum<double> mass,
                         View<const double, 3> lattice, Vec2 force) {
  const auto [density, u] = moments(arriving(lattice, cell), force);
  velocity[cell] = u;
  mass += density;
}

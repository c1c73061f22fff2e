#include "benchmarks/references.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

namespace kiln::bench::reference {
namespace {

template <class Value>
double mean_square(int count, Value value) {
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    const double x = value(i);
    sum += x * x;
  }
  return sum / count;
}

double input(int i, int salt) { return uniform(i, salt); }

// A point or a velocity in the plane.
using Complex = std::complex<double>;

struct Particle {
  Complex position;
  Complex velocity{0, -2};
  Complex along_x;  // How the velocity changes along each axis.
  Complex along_y;
  double volume = 1;
};

struct Node {
  Complex motion;
  double mass = 0;
};

double spline(double cells) {
  const double d = std::abs(cells);
  return d < 0.5 ? 0.75 - d * d : 0.5 * (1.5 - d) * (1.5 - d);
}

template <class Visit>
void visit_nodes(std::vector<Node>& grid, int side, Complex position, Visit visit) {
  const Complex cells = position * static_cast<double>(side);
  const long near_i = std::lround(cells.real());
  const long near_j = std::lround(cells.imag());
  for (long i = near_i - 1; i <= near_i + 1; ++i) {
    for (long j = near_j - 1; j <= near_j + 1; ++j) {
      const Complex d = Complex(static_cast<double>(i), static_cast<double>(j)) - cells;
      visit(grid.at(i * side + j), spline(d.real()) * spline(d.imag()),
            d / static_cast<double>(side));
    }
  }
}

void step_fluid(std::vector<Particle>& particles, int side) {
  const double dt = mpm_time_step(side);
  const double inverse_inertia = 4.0 * side * side;
  std::vector<Node> grid(particles.size());
  for (const Particle& p : particles) {
    const double push = dt * 400 * (1 - p.volume) * inverse_inertia;
    visit_nodes(grid, side, p.position, [&](Node& node, double weight, Complex d) {
      node.motion += weight * (p.velocity + p.along_x * d.real() + p.along_y * d.imag() + push * d);
      node.mass += weight;
    });
  }
  const auto blocked = [&](int at, double v) {
    return (at < 3 && v < 0) || (at > side - 3 && v > 0) ? 0 : v;
  };
  for (int i = 0; i < side * side; ++i) {
    if (grid[i].mass <= 0) continue;
    const Complex v = grid[i].motion / grid[i].mass - Complex(0, dt * 9.8);
    grid[i].motion = {blocked(i / side, v.real()), blocked(i % side, v.imag())};
  }
  for (Particle& p : particles) {
    p.velocity = p.along_x = p.along_y = 0;
    visit_nodes(grid, side, p.position, [&](const Node& node, double weight, Complex d) {
      p.velocity += weight * node.motion;
      p.along_x += weight * inverse_inertia * d.real() * node.motion;
      p.along_y += weight * inverse_inertia * d.imag() * node.motion;
    });
    p.position += dt * p.velocity;
    p.volume *= 1 + dt * (p.along_x.real() + p.along_y.imag());
  }
}

}  // namespace

double triad(Size size) {
  return mean_square(size.n, [](int i) { return input(i, 1) + 3 * input(i, 2); });
}

double dot(Size size) {
  double sum = 0;
  for (int i = 0; i < size.n; ++i) sum += input(i, 1) * input(i, 2);
  return sum;
}

double heat(Size size) {
  const int n = size.n;
  return mean_square(n * n * n, [&](int cell) {
    double value = 0.4 * input(cell, 3);
    for (const int stride : {1, n, n * n}) {
      const int coordinate = cell / stride % n;
      if (coordinate == 0 || coordinate == n - 1) return 0.0;
      value += 0.1 * (input(cell - stride, 3) + input(cell + stride, 3));
    }
    return value;
  });
}

double nbody(Size size) {
  std::vector<std::array<double, 4>> bodies(size.n);
  for (int i = 0; i < 4 * size.n; ++i) bodies[i / 4][i % 4] = input(i, 4);
  double sum = 0;
  for (const auto& own : bodies) {
    std::array<double, 3> total{};
    for (const auto& other : bodies) {
      const std::array d{other[0] - own[0], other[1] - own[1], other[2] - own[2]};
      const double softened = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01;
      const double pull = other[3] / (softened * std::sqrt(softened));
      total = {total[0] + pull * d[0], total[1] + pull * d[1], total[2] + pull * d[2]};
    }
    for (const double component : total) sum += component * component;
  }
  return sum / (3 * size.n);
}

double mandelbrot(Size size) {
  return mean_square(size.n * size.n, [&](int pixel) {
    const int row = pixel / size.n;
    const Complex c(-2 + 2.5 * (pixel % size.n) / size.n, -1.25 + 2.5 * row / size.n);
    int count = 0;
    for (Complex z; count < kEscapeLimit && std::norm(z) < 4; z = z * z + c) ++count;
    return count;
  });
}

double lognormal(Size size) {
  return mean_square(size.n, [](int i) {
    const double radius = std::sqrt(-2 * std::log(1 - input(i, 5)));
    return std::exp(0.25 * radius * std::cos(2 * std::numbers::pi * input(i, 6)));
  });
}

double mpm(Size size) {
  const int count = size.n * size.n;
  std::vector<Particle> particles(count);
  for (int p = 0; p < count; ++p) {
    particles[p].position = {0.2 + 0.5 * input(p, 7), 0.03 + 0.5 * input(p, 8)};
  }
  for (int step = 0; step <= size.runs; ++step) step_fluid(particles, size.n);
  return mean_square(count, [&](int p) { return particles[p].position.imag(); });
}

double launch(Size size) { return std::pow(size.n * (size.runs + 1.0), 2); }

}  // namespace kiln::bench::reference

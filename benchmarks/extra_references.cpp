#include <algorithm>
#include <cmath>
#include <span>

#include "benchmarks/extra_inputs.hpp"
#include "benchmarks/references.hpp"

namespace kiln::bench::reference {
namespace {

double weighted_mean_square(const std::vector<double>& values) {
  double sum = 0;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    sum += check_weight(i) * values[i] * values[i];
  }
  return sum / static_cast<double>(values.size());
}

double length(double x, double y, double z = 0) { return std::sqrt(x * x + y * y + z * z); }

double scene(double x, double y, double z) {
  const double ball =
      length(x - 2 * std::floor(x / 2) - 1, y - 0.4, z - 2 * std::floor(z / 2) - 1) - 0.4;
  const double ring = length(length(x, y - 1.5) - 1, z - 4) - 0.25;
  return std::min({y, ball, ring});
}

double brightness(double right, double up) {
  constexpr double kSky = 0.8;
  const double forward = 1 / length(right, up, 1);
  double t = 0;
  const auto distance_at = [&](double to_light) {
    return scene(0.2 + t * forward * right + 0.48 * to_light,
                 1.6 + t * forward * up + 0.8 * to_light, t * forward - 0.36 * to_light);
  };
  for (int step = 0; step < 100; ++step) {
    const double distance = distance_at(0);
    if (distance < 0.001) break;
    t += distance;
    if (t > 40) return kSky;
  }
  const double lit = std::clamp((distance_at(0.05) - distance_at(0)) / 0.05, 0.0, 1.0);
  return std::lerp(kSky, 0.1 + 0.9 * lit, std::exp(-0.15 * t));
}

struct Direction {
  int x;
  int y;

  double weight() const { return 4.0 / 9 / (1 << 2 * (x * x + y * y)); }
  friend bool operator==(const Direction&, const Direction&) = default;
};

constexpr std::array<Direction, 9> kDirections{
    {{0, 0}, {1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}}};

int opposite_of(Direction d) {
  return static_cast<int>(std::ranges::find(kDirections, Direction{-d.x, -d.y}) -
                          kDirections.begin());
}

}  // namespace

double raymarch(Size size) {
  std::vector<double> image;
  for (int row = 0; row < size.n; ++row) {
    for (int column = 0; column < size.n; ++column) {
      image.push_back(brightness((column + 0.5) / size.n - 0.5, 0.3 - (row + 0.5) / size.n));
    }
  }
  return weighted_mean_square(image);
}

double histogram(Size size) {
  std::vector<double> counts(kHistogramBins);
  for (int i = 0; i < size.n; ++i) {
    const double sample = uniform(i, 11);
    counts.at(static_cast<int>(sample * sample * kHistogramBins)) += 1;
  }
  return weighted_mean_square(counts);
}

double lbm(Size size) {
  const int cells = size.n * size.n;
  const std::vector<std::uint8_t> solid = solid_cells(size.n);
  std::vector<double> next(kDirections.size() * cells);
  for (int cell = 0; cell < cells; ++cell) {
    if (solid[cell] != 0) continue;
    std::array<double, 9> f{};
    double density = 0;
    double px = 0;
    double py = 0;
    for (int q = 0; q < 9; ++q) {
      const Direction d = kDirections[q];
      const int from = cell - d.y * size.n - d.x;
      f[q] = uniform(solid[from] != 0 ? opposite_of(d) * cells + cell : q * cells + from, 12);
      density += f[q];
      px += d.x * f[q];
      py += d.y * f[q];
    }
    for (int q = 0; q < 9; ++q) {
      const Direction d = kDirections[q];
      const double along = d.x * px + d.y * py;
      const double balanced =
          d.weight() *
          (density + 3 * along + (4.5 * along * along - 1.5 * (px * px + py * py)) / density);
      next[q * cells + cell] = std::lerp(f[q], balanced, double{kRelaxation});
    }
  }
  return weighted_mean_square(next);
}

double spmv(Size size) {
  const SparsePattern pattern(size.n);
  std::vector<double> y(size.n);
  for (int row = 0; row < size.n; ++row) {
    for (int k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k) {
      y[row] += double{uniform(k, 15)} * uniform(pattern.columns[k], 16);
    }
  }
  return weighted_mean_square(y);
}

double sph(Size size) {
  const Cloud cloud(size.n);
  const std::size_t count = cloud.positions.size();
  const auto for_each_pair = [&](auto visit) {
    for (std::size_t i = 0; i < count; ++i) {
      for (const int j : std::span(&cloud.neighbours[i * Cloud::kListLength], cloud.counts[i])) {
        std::array<double, 3> away{};
        for (int a = 0; a < 3; ++a) away[a] = cloud.positions[i][a] - cloud.positions[j][a];
        visit(i, j, away, length(away[0], away[1], away[2]));
      }
    }
  };
  std::vector<double> density(count, 1);
  for_each_pair([&](std::size_t i, int, const auto&, double distance) {
    density[i] += std::pow(1 - std::pow(distance / Cloud::kRadius, 2), 3);
  });
  const auto push = [](double rho) { return std::max(rho - 2, 0.0) / (rho * rho); };
  std::vector<double> force(3 * count);
  for_each_pair([&](std::size_t i, int j, const auto& away, double distance) {
    const double strength =
        (push(density[i]) + push(density[j])) * std::pow(1 - distance / Cloud::kRadius, 2);
    for (int a = 0; a < 3; ++a) force[3 * i + a] += strength * away[a] / distance;
  });
  return weighted_mean_square(force);
}

}  // namespace kiln::bench::reference

// The kernels of the extra workloads. extra_references.cpp defines what each computes.
#include <cmath>
#include <kiln/kernel.hpp>

using namespace kiln;

using Vec3 = Vec<float, 3>;

namespace {

/// The distance to a floor, a ring, and rows of balls that never end.
float scene(Vec3 p) {
  const Vec3 from_ball(p[0] - 2 * std::floor(p[0] / 2) - 1, p[1] - 0.4f,
                       p[2] - 2 * std::floor(p[2] / 2) - 1);
  const Vec<float, 2> from_ring(norm(Vec(p[0], p[1] - 1.5f)) - 1, p[2] - 4);
  return min(p[1], min(norm(from_ball) - 0.4f, norm(from_ring) - 0.25f));
}

}  // namespace

KILN_KERNEL void raymarch(Index<2> pixel, View<float, 2> image, int n) {
  const Vec<float, 2> place = (pixel.cast<int>().cast<float>() + 0.5f) / n;
  const Vec3 eye(0.2f, 1.6f, 0), through(place[1] - 0.5f, 0.3f - place[0], 1);
  const Vec3 ray = through / norm(through);
  const float sky = 0.8f;

  float t = 0;
  for (int step = 0; step < 100; ++step) {
    const float distance = scene(eye + t * ray);
    if (distance < 0.001f) break;
    t += distance;
    if (t > 40) {
      image[pixel] = sky;
      return;
    }
  }
  const Vec3 hit = eye + t * ray, light(0.48f, 0.8f, -0.36f);
  const float lit = clamp((scene(hit + 0.05f * light) - scene(hit)) / 0.05f, 0.0f, 1.0f);
  const float clear = std::exp(-0.15f * t);
  image[pixel] = clear * (0.1f + 0.9f * lit) + (1 - clear) * sky;
}

KILN_KERNEL void histogram(Index<1> i, View<int> counts, View<const float> samples) {
  const int bins = static_cast<int>(counts.size());
  const float energy = samples[i] * samples[i];
  atomic_add(counts[min(static_cast<int>(energy * bins), bins - 1)], 1);
}

// One D2Q9 step: pull from the neighbours, bounce off solid cells, and relax.
KILN_KERNEL void lbm(Index<2> p, View<float, 3> next, View<const float, 3> now,
                     View<const std::uint8_t, 2> solid, float omega) {
  constexpr int kX[] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
  constexpr int kY[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  constexpr int kOpposite[] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
  constexpr float kWeight[] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,
                               1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};
  if (solid[p] != 0) return;
  const auto y = p[0], x = p[1];
  float f[9], density = 0, ux = 0, uy = 0;
  for (int q = 0; q < 9; ++q) {
    f[q] =
        solid(y - kY[q], x - kX[q]) != 0 ? now(kOpposite[q], y, x) : now(q, y - kY[q], x - kX[q]);
    density += f[q];
    ux += kX[q] * f[q];
    uy += kY[q] * f[q];
  }
  ux /= density;
  uy /= density;
  for (int q = 0; q < 9; ++q) {
    const float along = 3 * (kX[q] * ux + kY[q] * uy);
    const float balanced =
        kWeight[q] * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
    next(q, y, x) = f[q] + omega * (balanced - f[q]);
  }
}

KILN_KERNEL void spmv(Index<1> row, View<float> y, View<const int> starts, View<const int> columns,
                      View<const float> values, View<const float> x) {
  float total = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) total += values[k] * x[columns[k]];
  y[row] = total;
}

KILN_KERNEL void sph_density(Index<1> i, View<float> density, View<const Vec3> position,
                             View<const int> count, View<const int, 2> neighbours, float radius) {
  float total = 1;
  for (int k = 0; k < count[i]; ++k) {
    const float w = 1 - squared_norm(position[neighbours(i, k)] - position[i]) / (radius * radius);
    total += w * w * w;
  }
  density[i] = total;
}

KILN_KERNEL void sph_force(Index<1> i, View<Vec3> force, View<const float> density,
                           View<const Vec3> position, View<const int> count,
                           View<const int, 2> neighbours, float radius) {
  const auto push = [](float rho) { return max(rho - 2, 0.0f) / (rho * rho); };
  Vec3 total{};
  for (int k = 0; k < count[i]; ++k) {
    const int j = neighbours(i, k);
    const Vec3 away = position[i] - position[j];
    const float distance = norm(away), w = 1 - distance / radius;
    total += (push(density[i]) + push(density[j])) * w * w / distance * away;
  }
  force[i] = total;
}

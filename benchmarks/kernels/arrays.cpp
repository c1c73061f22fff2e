// The core workloads but mpm and sparse. baselines/openmp.cpp defines what each computes.
#include <cmath>
#include <kiln/kernel.hpp>

using namespace kiln;

KILN_KERNEL void triad(Index<1> i, View<float> a, View<const float> b, View<const float> c) {
  a[i] = b[i] + 3 * c[i];
}

KILN_KERNEL void dot_product(Index<1> i, View<const double> b, View<const double> c,
                             Sum<double> total) {
  total += b[i] * c[i];
}

KILN_KERNEL void heat(Index<3> p, View<float, 3> v, View<const float, 3> u) {
  const auto i = p[0], j = p[1], k = p[2];
  v[p] = 0.4f * u[p] + 0.1f * (u(i, j, k - 1) + u(i, j, k + 1) + u(i, j - 1, k) + u(i, j + 1, k) +
                               u(i - 1, j, k) + u(i + 1, j, k));
}

KILN_KERNEL void nbody(Index<1> i, View<Vec<float, 3>> acceleration,
                       View<const Vec<float, 4>> bodies, Const<int> n) {
  const auto position = [](Vec<float, 4> body) { return Vec(body[0], body[1], body[2]); };
  const Vec<float, 3> own = position(bodies[i]);
  Vec<float, 3> total{};
  for (int j = 0; j < n; ++j) {
    const Vec<float, 3> d = position(bodies[j]) - own;
    const float inverse = 1 / std::sqrt(squared_norm(d) + 0.01f);
    total += bodies[j][3] * inverse * inverse * inverse * d;
  }
  acceleration[i] = total;
}

KILN_KERNEL void mandelbrot(Index<2> p, View<int, 2> count, Const<int> n, Const<int> limit) {
  const Vec<float, 2> place = 2.5f * p.cast<int>().cast<float>() / n;
  const float ci = place[0] - 1.25f, cr = place[1] - 2;
  float x = 0, y = 0;
  int k = 0;
  for (; k < limit && x * x + y * y < 4; ++k) {
    const float next_x = x * x - y * y + cr;
    y = 2 * x * y + ci;
    x = next_x;
  }
  count[p] = k;
}

KILN_KERNEL void lognormal(Index<1> i, View<float> out, View<const float> u, View<const float> v) {
  out[i] = std::exp(0.25f * std::sqrt(-2 * std::log(1 - u[i])) * std::cos(6.2831853f * v[i]));
}

KILN_KERNEL void bump(Index<1> i, View<float> y) { y[i] += 1; }

// -laplacian(u) = f on the unit square, with u = 0 on its edge. Kernels and host share this file.
#pragma once

#include <cmath>
#include <kiln/kernel.hpp>

// The solution is bump(x, kRateX) * bump(y, kRateY). It has a part in every eigenvector of the
// stencil, and no symmetry that could hide a swapped axis.
constexpr double kRateX = 1, kRateY = 2;

inline double bump(double t, double rate) { return t * (1 - t) * std::exp(rate * t); }

inline double bump_curvature(double t, double rate) {
  return (rate * rate * t * (1 - t) + 2 * rate * (1 - 2 * t) - 2) * std::exp(rate * t);
}

inline double exact_solution(double x, double y) { return bump(x, kRateX) * bump(y, kRateY); }

inline double source(double x, double y) {
  return -bump_curvature(x, kRateX) * bump(y, kRateY) - bump(x, kRateX) * bump_curvature(y, kRateY);
}

// What one iteration hands to the next. It stays on the device.
struct Progress {
  double residual;  // r . r
  double target;    // The residual at which to stop.
  int64_t iterations;

  // NaN counts as done, so that a broken solve ends at once.
  bool done() const { return !(residual > target); }
};

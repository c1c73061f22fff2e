// Conjugate gradients for the five-point stencil. Each grid has a rim of zeros that no launch
// covers, so the stencil needs no branches.
//
// The host looks only now and then, so every step does nothing once the solve is done. Going on
// would end in 0 / 0.
#include <kiln/kernel.hpp>

#include "model.hpp"
using namespace kiln;

using Grid = View<double, 2>;
using ConstGrid = View<const double, 2>;
using ConstScalar = View<const double, 0>;

// From u = 0, the residual and the first direction are the right-hand side.
KILN_KERNEL void initialize(Index<2> at, Grid r, Grid p, Sum<double> residual, double h) {
  const double b = h * h * source(at[1] * h, at[0] * h);
  r[at] = b;
  p[at] = b;
  residual += b * b;
}

KILN_KERNEL void start(View<Progress, 0> progress, View<double, 0> residual, double tolerance) {
  progress = Progress{residual, tolerance * tolerance * residual, 0};
  residual = 0;
}

KILN_KERNEL void apply_stencil(Index<2> at, Grid q, Sum<double> curvature, ConstGrid p,
                               View<const Progress, 0> progress) {
  if (progress->done()) return;
  const int64_t y = at[0], x = at[1];
  q[at] = 4 * p[at] - p(y - 1, x) - p(y + 1, x) - p(y, x - 1) - p(y, x + 1);
  curvature += p[at] * q[at];
}

KILN_KERNEL void descend(Index<2> at, Grid u, Grid r, Sum<double> residual, ConstGrid p,
                         ConstGrid q, ConstScalar curvature, View<const Progress, 0> progress) {
  if (progress->done()) return;
  const double alpha = progress->residual / curvature;
  u[at] += alpha * p[at];
  r[at] -= alpha * q[at];
  residual += r[at] * r[at];
}

KILN_KERNEL void turn(Index<2> at, Grid p, ConstGrid r, ConstScalar residual,
                      View<const Progress, 0> progress) {
  if (progress->done()) return;
  const double beta = residual / progress->residual;
  p[at] = r[at] + beta * p[at];
}

// A Sum adds to what its tensor holds. Clearing both here saves two fills in each iteration.
KILN_KERNEL void advance(View<Progress, 0> progress, View<double, 0> residual,
                         View<double, 0> curvature) {
  if (progress->done()) return;
  progress->residual = residual;
  ++progress->iterations;
  residual = 0;
  curvature = 0;
}

// Each workload's check value, computed by plain loops on the host, with no part of Kiln.
#pragma once

#include "benchmarks/problem.hpp"

namespace kiln::bench::reference {

double triad(Size size);
double dot(Size size);
double heat(Size size);
double nbody(Size size);
double mandelbrot(Size size);
double lognormal(Size size);
double mpm(Size size);
double sparse(Size size);
double launch(Size size);

double raymarch(Size size);
double histogram(Size size);
double lbm(Size size);
double spmv(Size size);
double sph(Size size);

}  // namespace kiln::bench::reference

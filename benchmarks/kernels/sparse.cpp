// The kernels of the sparse workload. baselines/openmp.cpp defines what they compute.
#include <kiln/kernel.hpp>

using namespace kiln;

KILN_KERNEL void splat(Index<1> i, View<const Vec<int, 3>> points, Field<float, 3> mass) {
  atomic_add(mass.activate(points[i]), 1.0f);
}

KILN_KERNEL void roughness(Index<3> p, Field<const float, 3> mass, Sum<double> total) {
  const auto i = p[0], j = p[1], k = p[2];
  const float laplacian = mass(i - 1, j, k) + mass(i + 1, j, k) + mass(i, j - 1, k) +
                          mass(i, j + 1, k) + mass(i, j, k - 1) + mass(i, j, k + 1) - 6 * mass[p];
  total += laplacian * laplacian;
}

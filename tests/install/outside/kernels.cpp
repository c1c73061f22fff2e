#include <kiln/kernel.hpp>

KILN_KERNEL void axpy(kiln::Index<1> i, kiln::View<float> y, kiln::View<const float> x, float a) {
  y[i] += a * x[i];
}

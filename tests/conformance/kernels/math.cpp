// Under fast math, the tests give these kernels no NaN or infinity.
#pragma clang diagnostic ignored "-Wnan-infinity-disabled"

#include <math.h>

#include <kiln/kernel.hpp>

#include "math_functions.hpp"

using namespace kiln;

// Each function has a kernel of its own, so that it is vectorised as it would be in real code.
#define KERNEL(name, expression, x_domain, y_domain, allowed)                                  \
  template <class T>                                                                           \
  KILN_KERNEL void apply_##name(Index<1> i, View<T> out, View<const T> xs, View<const T> ys) { \
    const T x = xs[i];                                                                         \
    [[maybe_unused]] const T y = ys[i];                                                        \
    out[i] = static_cast<T>(expression);                                                       \
  }                                                                                            \
  template void apply_##name(Index<1>, View<float>, View<const float>, View<const float>);     \
  template void apply_##name(Index<1>, View<double>, View<const double>, View<const double>);
MATH_FUNCTIONS(KERNEL)

KILN_KERNEL Vec<double, 8> c_spellings(float x, int n) {
  Vec<float, 2> single;
  Vec<double, 2> precise;
  sincosf(x, &single[0], &single[1]);
  sincos(x, &precise[0], &precise[1]);
  return {single[0],
          single[1],
          precise[0],
          precise[1],
          powf(x, 3) + fabsf(-x),
          sqrt(n) * pow(n, 2),
          std::lerp(x, 4 * x, x),
          isnan(nanf("") * x)};
}

KILN_KERNEL Vec<double, 2> powers_of_ten(float x) {
  return {__builtin_exp10f(x), __builtin_exp10(x)};
}

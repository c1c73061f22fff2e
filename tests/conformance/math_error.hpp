// Measures the error of math functions in kernels, against long double on the host.
#pragma once

#include <kiln/kiln.hpp>
#include <string>
#include <vector>

#include "tests/conformance/modules.hpp"

namespace kiln::test {

/// One function's worst result. An ULP is the spacing of the type's numbers at the exact result.
struct MathError {
  std::string function;
  std::string domain;
  int allowed_ulps = 0;  ///< 0 for a function that must be correctly rounded.
  double ulps = 0;       ///< Infinite where a NaN, an infinity or the sign of a zero is wrong.
  double x = 0;
  double y = 0;
};

/// Every function at `count` seeded points of its domain. T is float or double.
template <class T>
std::vector<MathError> measure_math(const Executor& executor, Build build, int count);

/// Every function at each pair of zeros, halves, subnormals, limits, infinities and NaN.
template <class T>
std::vector<MathError> measure_math_at_special_values(const Executor& executor);

}  // namespace kiln::test

// The tools that the math functions share.
#pragma once

#include <limits>

#include "compiler/cpu/math/expression.hpp"

namespace kiln::compiler::math {

inline constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
inline constexpr long double kNan = std::numeric_limits<long double>::quiet_NaN();

/// A power series, and the interval over which it is needed.
struct Series {
  long double (*coefficient)(int power);
  long double low;
  long double high;
};

/// The polynomial of `terms` terms that meets the series at the interval's Chebyshev nodes, which
/// is close to the best there is.
Real polynomial(Real x, const Series& series, int terms);

long double factorial(int n);

/// A number to about twice the precision of its type.
struct Pair {
  Real high;
  Real low;
};

/// The constant `high + low`, split anew for the type of `model`.
Pair split_constant(Real model, long double high, long double low = 0);

/// Both are exact. The sum needs an `a` that is zero, or whose exponent is at least that of `b`.
Pair exact_product(Real a, Real b);
Pair exact_sum(Real a, Real b);

/// Adding this to a much smaller number rounds that to an integer, which the sum's low bits hold.
/// Unlike a conversion, that is defined for every input, and AVX2 has it for doubles.
long double rounder(Real model);

/// 2^n, for a whole n whose power is a normal number.
Real power_of_two(Real n);

}  // namespace kiln::compiler::math

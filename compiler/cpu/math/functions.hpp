// The math functions that CPU code computes in line. Each is right for every input, as C specifies,
// and uses only operations that round alike in scalar and vector registers.
#pragma once

#include "compiler/cpu/math/expression.hpp"

namespace kiln::compiler::math {

// exponential.cpp
Real exp(Real x);
Real exp2(Real x);
Real expm1(Real x);
Real sinh(Real x);
Real cosh(Real x);
Real tanh(Real x);
Real log(Real x);
Real fast_log(Real x);  ///< For fast math. It rounds once more.
Real log2(Real x);
Real log10(Real x);
Real log1p(Real x);
Real asinh(Real x);
Real acosh(Real x);
Real atanh(Real x);
Real pow(Real x, Real y);
Real cbrt(Real x);
Real hypot(Real x, Real y);

// trigonometry.cpp
Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
Real asin(Real x);
Real acos(Real x);
Real atan(Real x);
Real atan2(Real y, Real x);

/// For fast math. Past 1e6 in float and 3e13 in double, they only stay within [-1, 1].
Real fast_sin(Real x);
Real fast_cos(Real x);

}  // namespace kiln::compiler::math

// The functions of <cmath>, for both the kernels and the host's references.
#pragma once

#include <cmath>
#include <initializer_list>

// X(name, an expression in x and y, the domain of x, the domain of y, allowed error in ULP)
// The domains are those of math_error.cpp. An allowed error of 0 asks for the correctly rounded
// result.
#define MATH_FUNCTIONS(X)                                                       \
  X(sin, sin(x), angle, none, 4)                                                \
  X(cos, cos(x), angle, none, 4)                                                \
  X(tan, tan(x), angle, none, 5)                                                \
  X(asin, asin(x), unit, none, 4)                                               \
  X(acos, acos(x), unit, none, 4)                                               \
  X(atan, atan(x), wide, none, 5)                                               \
  X(atan2, atan2(x, y), moderate, moderate, 6)                                  \
  X(sinh, sinh(x), exponent, none, 4)                                           \
  X(cosh, cosh(x), exponent, none, 4)                                           \
  X(tanh, tanh(x), exponent, none, 5)                                           \
  X(asinh, asinh(x), wide, none, 4)                                             \
  X(acosh, acosh(x), above_one, none, 4)                                        \
  X(atanh, atanh(x), unit, none, 5)                                             \
  X(exp, exp(x), exponent, none, 4)                                             \
  X(exp2, exp2(x), exponent, none, 4)                                           \
  X(expm1, expm1(x), exponent, none, 4)                                         \
  X(log, log(x), positive, none, 4)                                             \
  X(log2, log2(x), positive, none, 4)                                           \
  X(log10, log10(x), positive, none, 4)                                         \
  X(log1p, log1p(x), above_minus_one, none, 4)                                  \
  X(pow, pow(x, y), base, small, 16)                                            \
  X(sqrt, sqrt(x), positive, none, 0)                                           \
  X(cbrt, cbrt(x), wide, none, 4)                                               \
  X(hypot, hypot(x, y), wide, wide, 4)                                          \
  X(hypot3, sample::hypot3(x, y, x), wide, wide, 4)                             \
  X(erf, erf(x), small, none, 16)                                               \
  X(erfc, erfc(x), small, none, 16)                                             \
  X(tgamma, tgamma(x), small, none, 16)                                         \
  X(lgamma, lgamma(x), positive, none, 16)                                      \
  X(fma, fma(x, y, -x), moderate, moderate, 0)                                  \
  X(fmod, fmod(x, y), moderate, moderate, 0)                                    \
  X(remainder, remainder(x, y), moderate, moderate, 0)                          \
  X(remquo, sample::remquo_rest(x, y), moderate, moderate, 0)                   \
  X(remquo_quotient, sample::remquo_quotient(x, y), moderate, moderate, 0)      \
  X(fdim, fdim(x, y), moderate, moderate, 0)                                    \
  X(fmin, fmin(x, y), wide, wide, 0)                                            \
  X(fmax, fmax(x, y), wide, wide, 0)                                            \
  X(fabs, fabs(x), wide, none, 0)                                               \
  X(abs, abs(x), wide, none, 0)                                                 \
  X(copysign, copysign(x, y), wide, wide, 0)                                    \
  X(floor, floor(x), moderate, none, 0)                                         \
  X(ceil, ceil(x), moderate, none, 0)                                           \
  X(trunc, trunc(x), moderate, none, 0)                                         \
  X(round, round(x), moderate, none, 0)                                         \
  X(rint, rint(x), moderate, none, 0)                                           \
  X(nearbyint, nearbyint(x), moderate, none, 0)                                 \
  X(lround, lround(sample::bounded(x)), moderate, none, 0)                      \
  X(llround, llround(sample::bounded(x)), moderate, none, 0)                    \
  X(lrint, lrint(sample::bounded(x)), moderate, none, 0)                        \
  X(llrint, llrint(sample::bounded(x)), moderate, none, 0)                      \
  X(modf, sample::modf_part(x, false), moderate, none, 0)                       \
  X(modf_whole, sample::modf_part(x, true), moderate, none, 0)                  \
  X(frexp, sample::frexp_part(x, false), wide, none, 0)                         \
  X(frexp_exponent, sample::frexp_part(x, true), wide, none, 0)                 \
  X(logb, logb(x), wide, none, 0)                                               \
  X(ilogb, ilogb(x == 0 || !isfinite(x) ? 1 : x), wide, none, 0)                \
  X(ldexp, ldexp(x, static_cast<int>(sample::bounded(y))), wide, small, 0)      \
  X(scalbn, scalbn(x, static_cast<int>(sample::bounded(y))), wide, small, 0)    \
  X(scalbln, scalbln(x, static_cast<long>(sample::bounded(y))), wide, small, 0) \
  X(nextafter, nextafter(static_cast<T>(x), static_cast<T>(y)), wide, wide, 0)  \
  X(classify, sample::classify(static_cast<T>(x), static_cast<T>(y)), wide, wide, 0)

namespace sample {

/// A value that any integer type can hold.
template <class T>
T bounded(T x) {
  return std::fabs(x) <= static_cast<T>(1e9) ? x : 0;
}

template <class T>
T hypot3(T x, T y, T z) {
#ifdef __KILN_DEVICE__
  return std::hypot(x, y, z);
#else
  return std::hypot(x, std::hypot(y, z));  // libstdc++'s own makes NaN of an infinity.
#endif
}

template <class T>
T remquo_rest(T x, T y) {
  int quotient = 0;
  return std::remquo(x, y, &quotient);
}

template <class T>
int remquo_quotient(T x, T y) {
  int quotient = 0;
  return std::isnan(std::remquo(x, y, &quotient)) ? 0 : quotient % 8;
}

template <class T>
T modf_part(T x, bool want_whole) {
  T whole = 0;
  const T fraction = std::modf(x, &whole);
  return want_whole ? whole : fraction;
}

template <class T>
T frexp_part(T x, bool want_exponent) {
  int exponent = 0;
  const T fraction = std::frexp(x, &exponent);
  return want_exponent && std::isfinite(x) ? static_cast<T>(exponent) : fraction;
}

/// A bit for each function that classifies or compares.
template <class T>
int classify(T x, T y) {
  int bits = 0;
  for (const bool bit :
       {std::isnan(x), std::isinf(x), std::isfinite(x), std::isnormal(x), std::signbit(x),
        std::fpclassify(x) == FP_SUBNORMAL, std::fpclassify(x) == FP_ZERO, std::isgreater(x, y),
        std::isgreaterequal(x, y), std::isless(x, y), std::islessequal(x, y),
        std::islessgreater(x, y), std::isunordered(x, y)}) {
    bits = 2 * bits + (bit ? 1 : 0);
  }
  return bits;
}

}  // namespace sample

// Scalar math under unqualified names.
//
// These are the standard functions themselves, so a name means the same with or without std::,
// whatever else is included, and a float argument is never widened on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <kiln/kernel/concepts.hpp>

namespace kiln {

// NOLINTBEGIN(misc-unused-using-decls)
using std::abs, std::fabs, std::copysign, std::fdim, std::fma, std::fmax, std::fmin;
using std::acos, std::asin, std::atan, std::atan2, std::cos, std::sin, std::tan;
using std::acosh, std::asinh, std::atanh, std::cosh, std::sinh, std::tanh;
using std::cbrt, std::hypot, std::pow, std::sqrt;
using std::ceil, std::floor, std::nearbyint, std::rint, std::round, std::trunc;
using std::clamp, std::max, std::min;
using std::erf, std::erfc, std::lgamma, std::tgamma;
using std::exp, std::exp2, std::expm1, std::log, std::log10, std::log1p, std::log2;
using std::fmod, std::modf, std::remainder, std::remquo;
using std::fpclassify, std::isfinite, std::isinf, std::isnan, std::isnormal, std::signbit;
using std::frexp, std::ilogb, std::ldexp, std::logb, std::nextafter, std::scalbln, std::scalbn;
using std::isgreater, std::isgreaterequal, std::isless, std::islessequal, std::islessgreater,
    std::isunordered;
using std::llrint, std::llround, std::lrint, std::lround;
// NOLINTEND(misc-unused-using-decls)

/// min, max and clamp of mixed types, such as max(i[0] - 1, 0), in the type of their sum.
template <class A, class B>
  requires kernel_detail::Mixable<A, B>
constexpr auto min(const A& a, const B& b) {
  using T = decltype(+a + +b);
  return std::min(static_cast<T>(a), static_cast<T>(b));
}

template <class A, class B>
  requires kernel_detail::Mixable<A, B>
constexpr auto max(const A& a, const B& b) {
  using T = decltype(+a + +b);
  return std::max(static_cast<T>(a), static_cast<T>(b));
}

template <class A, class B, class C>
  requires kernel_detail::Mixable<A, B> || kernel_detail::Mixable<A, C>
constexpr auto clamp(const A& value, const B& low, const C& high) {
  return kiln::min(kiln::max(value, low), high);
}

}  // namespace kiln

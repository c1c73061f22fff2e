// What the modifiers of a floating-point instruction do to its inputs and its result.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <cmath>
#include <type_traits>

#include "tests/standins/cuda/ptx/program.hpp"

namespace standin::ptx {

template <class T>
T flushed(T value, bool flush = true) {
  return flush && std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(T{0}, value) : value;
}

/// Applies .ftz and .sat to a result. A single-precision NaN keeps neither sign nor payload.
template <class T>
T finished(const Mode& mode, T value) {
  if (mode.saturate) return value > 0 ? flushed(std::min(value, T{1}), mode.flush) : 0;
  if constexpr (std::is_same_v<T, float>) {
    if (std::isnan(value)) return std::bit_cast<float>(0x7fff'ffff);
  }
  return flushed(value, mode.flush);
}

/// The result of `function` in a direction of rounding.
template <class Result, class... Inputs>
Result rounded(Rounding rounding, Result (*function)(Inputs...), Inputs... inputs) {
  constexpr std::array kDirections{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  // A call that the compiler cannot see into stays between the two changes.
  Result (*const volatile opaque)(Inputs...) = function;
  std::fesetround(kDirections[static_cast<int>(rounding)]);
  const Result result = opaque(inputs...);
  std::fesetround(FE_TONEAREST);
  return result;
}

}  // namespace standin::ptx

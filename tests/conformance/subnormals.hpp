// What tests must allow a device that reports that it flushes subnormal numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <kiln/kiln.hpp>

namespace kiln::test {

template <class T>
bool flushes_subnormals(const Executor& executor) {
  const char* feature =
      sizeof(T) == 4 ? "float32-flushes-subnormals" : "float64-flushes-subnormals";
  return std::ranges::count(executor.info().features, feature) != 0;
}

template <class T>
bool is_subnormal(T value) {
  return std::fpclassify(value) == FP_SUBNORMAL;
}

}  // namespace kiln::test

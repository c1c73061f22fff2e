// Atomic updates of 32- and 64-bit numbers in a tensor.
//
// Each takes an element or a rank-0 view, and returns the old value. All are relaxed: they order
// no other access to memory.
#pragma once

#include <cmath>
#include <kiln/kernel/mat.hpp>
#include <kiln/kernel/vec.hpp>
#include <kiln/kernel/view.hpp>
#include <type_traits>

namespace kiln {
namespace kernel_detail {

template <class T>
concept AtomicNumber =
    std::is_arithmetic_v<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept AtomicInteger = AtomicNumber<T> && std::is_integral_v<T>;

#ifndef __KILN_DEVICE__
/// What GCC has no builtin for.
template <class T, class Update>
T atomic_update(T& target, Update update) {
  T old;
  __atomic_load(&target, &old, __ATOMIC_RELAXED);
  for (;;) {
    T desired = update(old);
    if (__atomic_compare_exchange(&target, &old, &desired, true, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED))
      return old;
  }
}
#endif

}  // namespace kernel_detail

template <kernel_detail::AtomicNumber T>
T atomic_add(T& target, std::type_identity_t<T> value) {
#ifndef __KILN_DEVICE__
  if constexpr (std::is_floating_point_v<T>) {
    return kernel_detail::atomic_update(target, [=](T old) { return old + value; });
  } else
#endif
    return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
}

/// Each element is added atomically, but not all as one.
template <kernel_detail::AtomicNumber T, int N>
Vec<T, N> atomic_add(Vec<T, N>& target, std::type_identity_t<Vec<T, N>> value) {
  for (int i = 0; i < N; ++i) value.v[i] = kiln::atomic_add(target.v[i], value.v[i]);
  return value;
}

template <kernel_detail::AtomicNumber T, int R, int C>
Mat<T, R, C> atomic_add(Mat<T, R, C>& target, std::type_identity_t<Mat<T, R, C>> value) {
  for (int r = 0; r < R; ++r) value.rows[r] = kiln::atomic_add(target.rows[r], value.rows[r]);
  return value;
}

/// As fmin does, this ignores a NaN on either side.
template <kernel_detail::AtomicNumber T>
T atomic_min(T& target, std::type_identity_t<T> value) {
#ifdef __KILN_DEVICE__
  return __atomic_fetch_min(&target, value, __ATOMIC_RELAXED);
#else
  return kernel_detail::atomic_update(
      target, [=](T old) { return value < old || std::isnan(old) ? value : old; });
#endif
}

/// As fmax does, this ignores a NaN on either side.
template <kernel_detail::AtomicNumber T>
T atomic_max(T& target, std::type_identity_t<T> value) {
#ifdef __KILN_DEVICE__
  return __atomic_fetch_max(&target, value, __ATOMIC_RELAXED);
#else
  return kernel_detail::atomic_update(
      target, [=](T old) { return value > old || std::isnan(old) ? value : old; });
#endif
}

template <kernel_detail::AtomicInteger T>
T atomic_and(T& target, std::type_identity_t<T> value) {
  return __atomic_fetch_and(&target, value, __ATOMIC_RELAXED);
}

template <kernel_detail::AtomicInteger T>
T atomic_or(T& target, std::type_identity_t<T> value) {
  return __atomic_fetch_or(&target, value, __ATOMIC_RELAXED);
}

template <kernel_detail::AtomicInteger T>
T atomic_xor(T& target, std::type_identity_t<T> value) {
  return __atomic_fetch_xor(&target, value, __ATOMIC_RELAXED);
}

template <kernel_detail::AtomicNumber T>
T atomic_exchange(T& target, std::type_identity_t<T> value) {
  T old;
  __atomic_exchange(&target, &value, &old, __ATOMIC_RELAXED);
  return old;
}

/// Stores `desired` if `target` has the bits of `expected`. It never fails spuriously.
template <kernel_detail::AtomicNumber T>
T atomic_compare_and_swap(T& target, std::type_identity_t<T> expected,
                          std::type_identity_t<T> desired) {
  __atomic_compare_exchange(&target, &expected, &desired, false, __ATOMIC_RELAXED,
                            __ATOMIC_RELAXED);
  return expected;
}

/// Reads an element that other items update atomically.
template <kernel_detail::AtomicNumber T>
T atomic_load(const T& source) {
  T value;
  __atomic_load(&source, &value, __ATOMIC_RELAXED);
  return value;
}

#define KILN_ATOMIC_ON_VIEW(name)                         \
  template <class T, class... Values>                     \
  auto name(View<T, 0> target, const Values&... values) { \
    return kiln::name(*target, values...);                \
  }
KILN_ATOMIC_ON_VIEW(atomic_add)
KILN_ATOMIC_ON_VIEW(atomic_min)
KILN_ATOMIC_ON_VIEW(atomic_max)
KILN_ATOMIC_ON_VIEW(atomic_and)
KILN_ATOMIC_ON_VIEW(atomic_or)
KILN_ATOMIC_ON_VIEW(atomic_xor)
KILN_ATOMIC_ON_VIEW(atomic_exchange)
KILN_ATOMIC_ON_VIEW(atomic_compare_and_swap)
KILN_ATOMIC_ON_VIEW(atomic_load)
#undef KILN_ATOMIC_ON_VIEW

}  // namespace kiln

// The position of a work item, or of an element in a view.
#pragma once

#include <cstdint>
#include <kiln/kernel/abi.hpp>
#include <kiln/kernel/check.hpp>
#include <kiln/kernel/concepts.hpp>
#include <kiln/kernel/vec.hpp>

namespace kiln {

/// N 64-bit coordinates. The last one varies fastest. Index<1> converts to an integer.
template <int N>
struct Index {
  static_assert(N >= 1 && N <= device_abi::kMaxRank, "an Index has a rank of 1 to 4");

  Index() = default;

  template <kernel_detail::IntegerLike I, kernel_detail::IntegerLike... Rest>
    requires(1 + sizeof...(Rest) == N)
  constexpr explicit(N == 1) Index(I first, Rest... rest)
      : v{static_cast<std::int64_t>(first), static_cast<std::int64_t>(rest)...} {}

  template <kernel_detail::IntegerLike I>
  constexpr Index(const Vec<I, N>& coordinates) {
    for (int axis = 0; axis < N; ++axis) v[axis] = static_cast<std::int64_t>(coordinates.v[axis]);
  }

  constexpr operator std::int64_t() const
    requires(N == 1)
  {
    return v[0];
  }

  constexpr std::int64_t& operator[](std::int64_t axis) { return v[checked(axis)]; }
  constexpr std::int64_t operator[](std::int64_t axis) const { return v[checked(axis)]; }

  /// The coordinates as a vector of T.
  template <class T>
  constexpr Vec<T, N> cast() const {
    Vec<T, N> result;
    for (int axis = 0; axis < N; ++axis) result.v[axis] = static_cast<T>(v[axis]);
    return result;
  }

  template <kernel_detail::IntegerLike I>
  constexpr Index& operator+=(const Vec<I, N>& offset) {
    for (int axis = 0; axis < N; ++axis) v[axis] += offset.v[axis];
    return *this;
  }
  template <kernel_detail::IntegerLike I>
  constexpr Index& operator-=(const Vec<I, N>& offset) {
    for (int axis = 0; axis < N; ++axis) v[axis] -= offset.v[axis];
    return *this;
  }

  std::int64_t v[N];

 private:
  static constexpr std::int64_t checked(std::int64_t axis) {
    return kernel_detail::checked(axis, N, "axis {} is outside an Index of rank {}");
  }
};

template <int N, kernel_detail::IntegerLike I>
constexpr Index<N> operator+(Index<N> index, const Vec<I, N>& offset) {
  return index += offset;
}

template <int N, kernel_detail::IntegerLike I>
constexpr Index<N> operator-(Index<N> index, const Vec<I, N>& offset) {
  return index -= offset;
}

template <int N, kernel_detail::IntegerLike I>
constexpr Index<N> operator+(const Vec<I, N>& offset, Index<N> index) {
  return index += offset;
}

template <int N>
constexpr bool operator==(const Index<N>& a, const Index<N>& b) {
  return a.template cast<std::int64_t>() == b.template cast<std::int64_t>();
}

}  // namespace kiln

// Small vectors of a fixed size.
#pragma once

#include <cstdint>
#include <kiln/kernel/check.hpp>
#include <kiln/kernel/concepts.hpp>
#include <kiln/kernel/math.hpp>
#include <type_traits>

namespace kiln {

template <int N>
struct Index;

// One element-wise operator, between vectors and with a scalar on either side. Beside a vector of
// its own rank, Index<1> is an index and not a scalar.
#define KILN_VEC_OPERATOR(op)                                                  \
  constexpr Vec& operator op## = (const Vec& other) {                          \
    for (int i = 0; i < N; ++i) v[i] op## = other.v[i];                        \
    return *this;                                                              \
  }                                                                            \
  template <kernel_detail::ScalarFor<T> S>                                     \
  constexpr Vec& operator op## = (S scalar) {                                  \
    return *this op## = filled(scalar);                                        \
  }                                                                            \
  friend constexpr Vec operator op(Vec a, const Vec& b) { return a op## = b; } \
  template <kernel_detail::ScalarFor<T> S>                                     \
    requires(!std::is_same_v<S, Index<N>>)                                     \
  friend constexpr Vec operator op(Vec a, S b) {                               \
    return a op## = filled(b);                                                 \
  }                                                                            \
  template <kernel_detail::ScalarFor<T> S>                                     \
    requires(!std::is_same_v<S, Index<N>>)                                     \
  friend constexpr Vec operator op(S a, const Vec& b) {                        \
    return filled(a) op## = b;                                                 \
  }

/// N numbers, laid out as T[N]. Like a number, it is uninitialised until set; Vec{} is zero.
template <class T, int N>
struct Vec {
  static_assert(N >= 1, "a Vec has at least one element");
  using Scalar = T;

  Vec() = default;

  template <kernel_detail::ScalarFor<T> S, kernel_detail::ScalarFor<T>... Rest>
    requires(1 + sizeof...(Rest) == N)
  constexpr explicit(N == 1) Vec(S first, Rest... rest)
      : v{static_cast<T>(first), static_cast<T>(rest)...} {}

  static constexpr Vec zero() { return {}; }

  template <kernel_detail::ScalarFor<T> S>
  static constexpr Vec filled(S value) {
    Vec result;
    for (int i = 0; i < N; ++i) result.v[i] = static_cast<T>(value);
    return result;
  }

  /// One along `axis`, and zero elsewhere.
  static constexpr Vec unit(int axis) {
    Vec result{};
    result[axis] = 1;
    return result;
  }

  static constexpr int size() { return N; }

  constexpr T& operator[](std::int64_t i) { return v[checked(i)]; }
  constexpr const T& operator[](std::int64_t i) const { return v[checked(i)]; }

  constexpr T* begin() { return v; }
  constexpr const T* begin() const { return v; }
  constexpr T* end() { return v + N; }
  constexpr const T* end() const { return v + N; }

  /// Each element converted as static_cast does, so to integers towards zero.
  template <class U>
  constexpr Vec<U, N> cast() const {
    Vec<U, N> result;
    for (int i = 0; i < N; ++i) result.v[i] = static_cast<U>(v[i]);
    return result;
  }

  /// The vector of f(element).
  template <class F>
  constexpr auto map(F f) const {
    Vec<std::remove_cvref_t<decltype(f(v[0]))>, N> result;
    for (int i = 0; i < N; ++i) result.v[i] = f(v[i]);
    return result;
  }

  KILN_VEC_OPERATOR(+)
  KILN_VEC_OPERATOR(-)
  KILN_VEC_OPERATOR(*)
  KILN_VEC_OPERATOR(/)
  KILN_VEC_OPERATOR(%)

  friend constexpr Vec operator-(Vec a) {
    for (int i = 0; i < N; ++i) a.v[i] = -a.v[i];
    return a;
  }

  friend constexpr bool operator==(const Vec& a, const Vec& b) {
    bool equal = true;
    for (int i = 0; i < N; ++i) equal &= a.v[i] == b.v[i];
    return equal;
  }

  T v[N];

 private:
  static constexpr std::int64_t checked(std::int64_t i) {
    return kernel_detail::checked(i, N, "index {} is outside a Vec of {}");
  }
};

#undef KILN_VEC_OPERATOR

template <class T, class... Rest>
  requires(std::is_same_v<T, Rest> && ...)
Vec(T, T, Rest...) -> Vec<T, 2 + sizeof...(Rest)>;

/// The sum of the elements.
template <class T, int N>
constexpr T sum(const Vec<T, N>& a) {
  T total = a.v[0];
  for (int i = 1; i < N; ++i) total += a.v[i];
  return total;
}

/// The product of the elements.
template <class T, int N>
constexpr T product(const Vec<T, N>& a) {
  T total = a.v[0];
  for (int i = 1; i < N; ++i) total *= a.v[i];
  return total;
}

template <class T, int N>
constexpr T dot(const Vec<T, N>& a, const Vec<T, N>& b) {
  return kiln::sum(a * b);
}

template <class T>
constexpr Vec<T, 3> cross(const Vec<T, 3>& a, const Vec<T, 3>& b) {
  return {a.v[1] * b.v[2] - a.v[2] * b.v[1], a.v[2] * b.v[0] - a.v[0] * b.v[2],
          a.v[0] * b.v[1] - a.v[1] * b.v[0]};
}

/// The signed area that two plane vectors span.
template <class T>
constexpr T cross(const Vec<T, 2>& a, const Vec<T, 2>& b) {
  return a.v[0] * b.v[1] - a.v[1] * b.v[0];
}

template <class T, int N>
constexpr T squared_norm(const Vec<T, N>& a) {
  return kiln::dot(a, a);
}

/// The Euclidean length, as the root of squared_norm(), which can overflow or underflow.
template <class T, int N>
auto norm(const Vec<T, N>& a) {
  return std::sqrt(kiln::squared_norm(a));
}

/// a / norm(a), which is NaN for the zero vector.
template <class T, int N>
Vec<T, N> normalized(const Vec<T, N>& a) {
  return a / kiln::norm(a);
}

/// The least element.
template <class T, int N>
constexpr T min(const Vec<T, N>& a) {
  T least = a.v[0];
  for (int i = 1; i < N; ++i) least = a.v[i] < least ? a.v[i] : least;
  return least;
}

/// The greatest element.
template <class T, int N>
constexpr T max(const Vec<T, N>& a) {
  T greatest = a.v[0];
  for (int i = 1; i < N; ++i) greatest = greatest < a.v[i] ? a.v[i] : greatest;
  return greatest;
}

// The rest work element by element.

template <class T, int N>
constexpr Vec<T, N> min(const Vec<T, N>& a, const Vec<T, N>& b) {
  Vec<T, N> result;
  for (int i = 0; i < N; ++i) result.v[i] = b.v[i] < a.v[i] ? b.v[i] : a.v[i];
  return result;
}

template <class T, int N>
constexpr Vec<T, N> max(const Vec<T, N>& a, const Vec<T, N>& b) {
  Vec<T, N> result;
  for (int i = 0; i < N; ++i) result.v[i] = a.v[i] < b.v[i] ? b.v[i] : a.v[i];
  return result;
}

template <class T, int N, kernel_detail::ScalarFor<T> S>
constexpr Vec<T, N> min(const Vec<T, N>& a, S b) {
  return kiln::min(a, Vec<T, N>::filled(b));
}

template <class T, int N, kernel_detail::ScalarFor<T> S>
constexpr Vec<T, N> max(const Vec<T, N>& a, S b) {
  return kiln::max(a, Vec<T, N>::filled(b));
}

template <class T, int N>
constexpr Vec<T, N> clamp(const Vec<T, N>& a, const Vec<T, N>& low, const Vec<T, N>& high) {
  return kiln::min(kiln::max(a, low), high);
}

template <class T, int N, kernel_detail::ScalarFor<T> Low, kernel_detail::ScalarFor<T> High>
constexpr Vec<T, N> clamp(const Vec<T, N>& a, Low low, High high) {
  return kiln::min(kiln::max(a, low), high);
}

#define KILN_VEC_FUNCTION(name)                                             \
  template <class T, int N>                                                 \
  Vec<T, N> name(Vec<T, N> a) {                                             \
    for (int i = 0; i < N; ++i) a.v[i] = static_cast<T>(std::name(a.v[i])); \
    return a;                                                               \
  }
KILN_VEC_FUNCTION(abs)
KILN_VEC_FUNCTION(floor)
KILN_VEC_FUNCTION(ceil)
KILN_VEC_FUNCTION(round)
KILN_VEC_FUNCTION(sqrt)
KILN_VEC_FUNCTION(exp)
KILN_VEC_FUNCTION(log)
#undef KILN_VEC_FUNCTION

}  // namespace kiln

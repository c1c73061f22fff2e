// Small matrices of a fixed size.
#pragma once

#include <cstdint>
#include <kiln/kernel/check.hpp>
#include <kiln/kernel/concepts.hpp>
#include <kiln/kernel/vec.hpp>

namespace kiln {

/// R rows of C numbers, laid out as T[R][C]. It is uninitialised until set; Mat{} is zero.
template <class T, int R, int C = R>
struct Mat {
  using Scalar = T;
  using Row = Vec<T, C>;

  Mat() = default;

  /// From its elements, row after row.
  template <kernel_detail::ScalarFor<T> S, kernel_detail::ScalarFor<T>... Rest>
    requires(1 + sizeof...(Rest) == R * C)
  constexpr explicit(R * C == 1) Mat(S first, Rest... rest) {
    const T flat[] = {static_cast<T>(first), static_cast<T>(rest)...};
    for (int i = 0; i < R * C; ++i) rows[i / C].v[i % C] = flat[i];
  }

  /// From its rows: Mat<float, 2>{{1, 2}, {3, 4}}.
  constexpr Mat(const Row& a, const Row& b)
    requires(R == 2)
      : rows{a, b} {}
  constexpr Mat(const Row& a, const Row& b, const Row& c)
    requires(R == 3)
      : rows{a, b, c} {}
  constexpr Mat(const Row& a, const Row& b, const Row& c, const Row& d)
    requires(R == 4)
      : rows{a, b, c, d} {}

  static constexpr Mat zero() { return {}; }

  template <kernel_detail::ScalarFor<T> S>
  static constexpr Mat filled(S value) {
    Mat result;
    for (Row& row : result.rows) row = Row::filled(value);
    return result;
  }

  static constexpr Mat diagonal(const Row& elements)
    requires(R == C)
  {
    Mat result{};
    for (int i = 0; i < R; ++i) result.rows[i].v[i] = elements.v[i];
    return result;
  }

  static constexpr Mat identity()
    requires(R == C)
  {
    return diagonal(Row::filled(1));
  }

  constexpr Row& operator[](std::int64_t r) { return rows[checked_row(r)]; }
  constexpr const Row& operator[](std::int64_t r) const { return rows[checked_row(r)]; }
  constexpr T& operator()(std::int64_t r, std::int64_t c) {
    return (*this)[r].v[checked_column(c)];
  }
  constexpr const T& operator()(std::int64_t r, std::int64_t c) const {
    return (*this)[r].v[checked_column(c)];
  }

  constexpr Vec<T, R> column(std::int64_t c) const {
    Vec<T, R> result;
    for (int r = 0; r < R; ++r) result.v[r] = rows[r].v[checked_column(c)];
    return result;
  }

  /// Each element converted as static_cast does.
  template <class U>
  constexpr Mat<U, R, C> cast() const {
    Mat<U, R, C> result;
    for (int r = 0; r < R; ++r) result.rows[r] = rows[r].template cast<U>();
    return result;
  }

  /// The matrix of f(element).
  template <class F>
  constexpr auto map(F f) const {
    Mat<typename decltype(rows[0].map(f))::Scalar, R, C> result;
    for (int r = 0; r < R; ++r) result.rows[r] = rows[r].map(f);
    return result;
  }

  constexpr Mat& operator+=(const Mat& other) {
    for (int r = 0; r < R; ++r) rows[r] += other.rows[r];
    return *this;
  }
  constexpr Mat& operator-=(const Mat& other) {
    for (int r = 0; r < R; ++r) rows[r] -= other.rows[r];
    return *this;
  }
  constexpr Mat& operator*=(const Mat<T, C, C>& other) { return *this = *this * other; }
  template <kernel_detail::ScalarFor<T> S>
  constexpr Mat& operator*=(S scalar) {
    const Row factor = Row::filled(scalar);
    for (Row& row : rows) row *= factor;
    return *this;
  }
  template <kernel_detail::ScalarFor<T> S>
  constexpr Mat& operator/=(S scalar) {
    const Row divisor = Row::filled(scalar);
    for (Row& row : rows) row /= divisor;
    return *this;
  }

  friend constexpr Mat operator+(Mat a, const Mat& b) { return a += b; }
  friend constexpr Mat operator-(Mat a, const Mat& b) { return a -= b; }
  template <kernel_detail::ScalarFor<T> S>
  friend constexpr Mat operator*(Mat a, S b) {
    return a *= b;
  }
  template <kernel_detail::ScalarFor<T> S>
  friend constexpr Mat operator*(S a, Mat b) {
    return b *= a;
  }
  template <kernel_detail::ScalarFor<T> S>
  friend constexpr Mat operator/(Mat a, S b) {
    return a /= b;
  }

  friend constexpr Mat operator-(Mat a) {
    for (Row& row : a.rows) row = -row;
    return a;
  }

  /// The product with a column vector.
  friend constexpr Vec<T, R> operator*(const Mat& a, const Row& b) {
    Vec<T, R> result;
    for (int r = 0; r < R; ++r) result.v[r] = kiln::dot(a.rows[r], b);
    return result;
  }

  /// The product with a row vector.
  friend constexpr Row operator*(const Vec<T, R>& a, const Mat& b) {
    Row result = a.v[0] * b.rows[0];
    for (int r = 1; r < R; ++r) result += a.v[r] * b.rows[r];
    return result;
  }

  /// The matrix product.
  template <int K>
  friend constexpr Mat<T, R, K> operator*(const Mat& a, const Mat<T, C, K>& b) {
    Mat<T, R, K> result;
    for (int r = 0; r < R; ++r) result.rows[r] = a.rows[r] * b;
    return result;
  }

  friend constexpr bool operator==(const Mat& a, const Mat& b) {
    bool equal = true;
    for (int r = 0; r < R; ++r) equal &= a.rows[r] == b.rows[r];
    return equal;
  }

  Row rows[R];

 private:
  static constexpr std::int64_t checked_row(std::int64_t r) {
    return kernel_detail::checked(r, R, "row {} is outside a Mat of {} rows");
  }
  static constexpr std::int64_t checked_column(std::int64_t c) {
    return kernel_detail::checked(c, C, "column {} is outside a Mat of {} columns");
  }
};

template <class T, int R, int C>
constexpr Mat<T, C, R> transpose(const Mat<T, R, C>& a) {
  Mat<T, C, R> result;
  for (int r = 0; r < R; ++r) {
    for (int c = 0; c < C; ++c) result.rows[c].v[r] = a.rows[r].v[c];
  }
  return result;
}

/// The column `a` times the row `b`.
template <class T, int R, int C>
constexpr Mat<T, R, C> outer(const Vec<T, R>& a, const Vec<T, C>& b) {
  Mat<T, R, C> result;
  for (int r = 0; r < R; ++r) result.rows[r] = a.v[r] * b;
  return result;
}

template <class T, int N>
constexpr Vec<T, N> diagonal(const Mat<T, N>& a) {
  Vec<T, N> result;
  for (int i = 0; i < N; ++i) result.v[i] = a.rows[i].v[i];
  return result;
}

template <class T, int N>
constexpr T trace(const Mat<T, N>& a) {
  return kiln::sum(kiln::diagonal(a));
}

/// The sum of the products of matching elements.
template <class T, int R, int C>
constexpr T dot(const Mat<T, R, C>& a, const Mat<T, R, C>& b) {
  T total = kiln::dot(a.rows[0], b.rows[0]);
  for (int r = 1; r < R; ++r) total += kiln::dot(a.rows[r], b.rows[r]);
  return total;
}

template <class T, int R, int C>
constexpr T squared_norm(const Mat<T, R, C>& a) {
  return kiln::dot(a, a);
}

/// The Frobenius norm.
template <class T, int R, int C>
auto norm(const Mat<T, R, C>& a) {
  return std::sqrt(kiln::squared_norm(a));
}

template <class T, int R, int C>
Mat<T, R, C> abs(Mat<T, R, C> a) {
  for (Vec<T, C>& row : a.rows) row = kiln::abs(row);
  return a;
}

namespace kernel_detail {

/// The vector x for which dot(x, w) is the determinant of the rows w, a, b and c.
template <class T>
constexpr Vec<T, 4> cross4(const Vec<T, 4>& a, const Vec<T, 4>& b, const Vec<T, 4>& c) {
  const auto area = [&](int i, int j) { return b.v[i] * c.v[j] - b.v[j] * c.v[i]; };
  const auto volume = [&](int i, int j, int k) {
    return a.v[i] * area(j, k) - a.v[j] * area(i, k) + a.v[k] * area(i, j);
  };
  return {volume(1, 2, 3), -volume(0, 2, 3), volume(0, 1, 3), -volume(0, 1, 2)};
}

}  // namespace kernel_detail

/// The matrix of cofactors: determinant(a) * transpose(inverse(a)), defined for singular `a` too.
template <class T, int N>
constexpr Mat<T, N> cofactor(const Mat<T, N>& a) {
  static_assert(N <= 4, "cofactor, determinant and inverse take matrices up to 4x4");
  [[maybe_unused]] const auto& r = a.rows;
  if constexpr (N == 1) {
    return Mat<T, 1>(1);
  } else if constexpr (N == 2) {
    return {{r[1].v[1], -r[1].v[0]}, {-r[0].v[1], r[0].v[0]}};
  } else if constexpr (N == 3) {
    return {kiln::cross(r[1], r[2]), kiln::cross(r[2], r[0]), kiln::cross(r[0], r[1])};
  } else {
    using kernel_detail::cross4;
    return {cross4(r[1], r[2], r[3]), -cross4(r[0], r[2], r[3]), cross4(r[3], r[0], r[1]),
            -cross4(r[2], r[0], r[1])};
  }
}

template <class T, int N>
constexpr T determinant(const Mat<T, N>& a) {
  return kiln::dot(a.rows[0], kiln::cofactor(a).rows[0]);
}

/// By cofactors, with no pivoting. A singular matrix gives infinities or NaNs.
template <class T, int N>
constexpr Mat<T, N> inverse(const Mat<T, N>& a) {
  static_assert(std::is_floating_point_v<T>, "inverse takes a matrix of float or double");
  const Mat<T, N> cofactors = kiln::cofactor(a);
  return kiln::transpose(cofactors) / kiln::dot(a.rows[0], cofactors.rows[0]);
}

}  // namespace kiln

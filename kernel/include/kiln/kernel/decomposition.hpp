// Singular value and polar decompositions of 2x2 and 3x3 matrices.
//
// Both keep their orthogonal factors proper rotations, as elasticity needs: a reflection shows as
// a negative last singular value. They take any finite matrix, singular or not, of any scale.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kiln/kernel/mat.hpp>
#include <kiln/kernel/vec.hpp>
#include <limits>
#include <type_traits>

namespace kiln {

/// a = u * diagonal(sigma) * transpose(v). The sigmas descend in size, and only the last can be
/// negative.
template <class T, int N>
struct Svd {
  Mat<T, N> u;
  Vec<T, N> sigma;
  Mat<T, N> v;
};

/// a = rotation * stretch, where stretch is symmetric and rotation is the nearest one to a.
template <class T, int N>
struct Polar {
  Mat<T, N> rotation;
  Mat<T, N> stretch;
};

namespace kernel_detail {

/// A power of two near a matrix's largest element, and its reciprocal. Scaling by them is exact,
/// and keeps squares from overflowing or underflowing.
template <class T>
struct Scale {
  static_assert(std::is_floating_point_v<T>, "svd and polar take a matrix of float or double");

  template <int N>
  explicit Scale(const Mat<T, N>& a) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr int kShift = std::numeric_limits<T>::digits - 1;
    constexpr Bits kTwiceBias = 2 * (std::numeric_limits<T>::max_exponent - 1);
    T largest = 0;
    for (const Vec<T, N>& row : a.rows) largest = std::max(largest, kiln::max(kiln::abs(row)));
    const Bits exponent =
        std::clamp<Bits>(__builtin_bit_cast(Bits, largest) >> kShift, 1, kTwiceBias - 1);
    up = __builtin_bit_cast(T, exponent << kShift);
    down = __builtin_bit_cast(T, (kTwiceBias - exponent) << kShift);
  }

  T up;
  T down;
};

/// The cosine and sine of the direction (x, y), or of no turn where that is too short to tell.
template <class T>
Vec<T, 2> direction(T x, T y) {
  const T square = x * x + y * y;
  const bool too_short = square < std::numeric_limits<T>::min();
  const T scale = 1 / std::sqrt(too_short ? 1 : square);
  return {too_short ? 1 : x * scale, too_short ? 0 : y * scale};
}

template <class T>
Mat<T, 2> rotation_to(const Vec<T, 2>& turn) {
  return {turn.v[0], -turn.v[1], turn.v[1], turn.v[0]};
}

template <class T>
void rotate_rows(Mat<T, 3>& m, int p, int q, const Vec<T, 2>& turn) {
  const Vec<T, 3> old = m.rows[p];
  m.rows[p] = turn.v[0] * old + turn.v[1] * m.rows[q];
  m.rows[q] = turn.v[0] * m.rows[q] - turn.v[1] * old;
}

template <class T>
Polar<T, 2> polar_near_one(const Mat<T, 2>& a) {
  const Vec<T, 2>& top = a.rows[0];
  const Vec<T, 2>& bottom = a.rows[1];
  const Mat<T, 2> rotation = rotation_to(direction(top.v[0] + bottom.v[1], bottom.v[0] - top.v[1]));
  Mat<T, 2> stretch = kiln::transpose(rotation) * a;
  stretch.rows[1].v[0] = stretch.rows[0].v[1];
  return {rotation, stretch};
}

/// The polar decomposition, and then the eigenvectors of its stretch.
template <class T>
Svd<T, 2> svd_near_one(const Mat<T, 2>& a) {
  const Polar<T, 2> parts = polar_near_one(a);
  const T shear = parts.stretch.rows[0].v[1];
  const T gap = (parts.stretch.rows[0].v[0] - parts.stretch.rows[1].v[1]) / 2;
  const T radius = std::sqrt(gap * gap + shear * shear);
  // Of the two forms of the leading eigenvector, this takes the one that does not cancel.
  const Mat<T, 2> v =
      rotation_to(direction(gap < 0 ? shear : radius + gap, gap < 0 ? radius - gap : shear));
  const T first = kiln::trace(parts.stretch) / 2 + radius;
  const T second = kiln::determinant(a) / (first == 0 ? 1 : first);
  return {parts.rotation * v, {first, std::min(std::max(second, -first), first)}, v};
}

/// One-sided Jacobi: turns the columns of `a` until they are orthogonal, and then finds u by QR.
/// It never forms transpose(a) * a, which would lose the small singular values.
template <class T>
Svd<T, 3> svd_near_one(const Mat<T, 3>& a) {
  constexpr T kTolerance = 2 * std::numeric_limits<T>::epsilon();
  constexpr int kMaxSweeps = 12;  // Convergence is quadratic, and takes about four.
  const T noise = kTolerance * kTolerance * kiln::squared_norm(a) / 16;
  const T negligible = noise * noise + std::numeric_limits<T>::min();
  Mat<T, 3> columns = kiln::transpose(a);
  Mat<T, 3> vt = Mat<T, 3>::identity();
  const auto turn_columns = [&](int p, int q, const Vec<T, 2>& turn) {
    rotate_rows(columns, p, q, turn);
    rotate_rows(vt, p, q, turn);
  };

  // Also leaves the longer column first, so the columns end up sorted.
  const auto orthogonalise = [&](int p, int q) {
    const T pp = kiln::squared_norm(columns.rows[p]);
    const T qq = kiln::squared_norm(columns.rows[q]);
    const T pq = kiln::dot(columns.rows[p], columns.rows[q]);
    const T gap = (pp - qq) / 2;
    const bool skewed = pq * pq > kTolerance * kTolerance * pp * qq + negligible;
    if (!skewed && pp * (1 + kTolerance) >= qq) return false;
    const T radius = std::sqrt(gap * gap + pq * pq);
    const Vec<T, 2> turn = direction(gap < 0 ? pq : radius + gap, gap < 0 ? radius - gap : pq);
    turn_columns(p, q, skewed ? turn : Vec<T, 2>{0, 1});
    return true;
  };
  bool turned = true;
  for (int sweep = 0; turned && sweep < kMaxSweeps; ++sweep) {
    turned = orthogonalise(0, 1);
    turned |= orthogonalise(0, 2);
    turned |= orthogonalise(1, 2);
  }

  Mat<T, 3> r = kiln::transpose(columns);
  Mat<T, 3> ut = Mat<T, 3>::identity();
  const auto eliminate = [&](int p, int q) {
    const Vec<T, 2> turn = direction(r.rows[p].v[p], r.rows[q].v[p]);
    rotate_rows(r, p, q, turn);
    rotate_rows(ut, p, q, turn);
  };
  eliminate(0, 1);
  eliminate(0, 2);
  eliminate(1, 2);

  // Rounding must not disturb the order of equal values.
  const T first = r.rows[0].v[0];
  const T second = std::min(std::abs(r.rows[1].v[1]), first);
  const T third = std::min(std::max(r.rows[2].v[2], -second), second);
  return {kiln::transpose(ut), {first, second, third}, kiln::transpose(vt)};
}

template <class T>
Polar<T, 3> polar_near_one(const Mat<T, 3>& a) {
  const Svd<T, 3> parts = svd_near_one(a);
  const Mat<T, 3> rotation = parts.u * kiln::transpose(parts.v);
  const Mat<T, 3> stretch = kiln::transpose(rotation) * a;
  return {rotation, (stretch + kiln::transpose(stretch)) / 2};
}

}  // namespace kernel_detail

template <class T, int N>
  requires(N == 2 || N == 3)
Svd<T, N> svd(const Mat<T, N>& a) {
  const kernel_detail::Scale<T> scale(a);
  const Svd<T, N> parts = kernel_detail::svd_near_one(a * scale.down);
  return {parts.u, parts.sigma * scale.up, parts.v};
}

template <class T, int N>
  requires(N == 2 || N == 3)
Polar<T, N> polar(const Mat<T, N>& a) {
  const kernel_detail::Scale<T> scale(a);
  const Polar<T, N> parts = kernel_detail::polar_near_one(a * scale.down);
  return {parts.rotation, parts.stretch * scale.up};
}

}  // namespace kiln

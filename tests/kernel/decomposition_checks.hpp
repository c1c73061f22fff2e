// Hard matrices, and what must hold of their decompositions. The checks use long double and plain
// loops, so that they share no arithmetic with the code under test.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <kiln/kernel/decomposition.hpp>
#include <limits>
#include <random>
#include <vector>

namespace kiln::test {

/// Every matrix of -1, 0 and 1 (singular, reflected, with equal singular values), and then `count`
/// random ones: plain, graded, of low rank and near the identity, from subnormal to huge.
template <class T, int N>
std::vector<Mat<T, N>> hard_matrices(int count) {
  using Limits = std::numeric_limits<T>;
  std::vector<Mat<T, N>> matrices(static_cast<std::size_t>(std::lround(std::pow(3, N * N))));
  for (std::size_t code = 0; code < matrices.size(); ++code) {
    std::size_t digits = code;
    for (int i = 0; i < N * N; ++i, digits /= 3)
      matrices[code](i / N, i % N) = static_cast<T>(digits % 3) - 1;
  }
  std::mt19937 engine(7);
  std::uniform_real_distribution<T> unit(-1, 1);
  const T scales[] = {1,
                      1,
                      Limits::max() / 16,
                      Limits::min() * 64,
                      Limits::min() / 1024,
                      Limits::denorm_min() * 8,
                      std::sqrt(Limits::min()),
                      std::sqrt(Limits::max())};
  for (int k = 0; k < count; ++k) {
    Mat<T, N> a;
    for (int i = 0; i < N * N; ++i) a(i / N, i % N) = unit(engine);
    const T small = std::pow(Limits::epsilon(), 2 * std::abs(unit(engine)));
    if (k % 6 == 1) a[0] *= small;
    if (k % 6 == 2) a = Mat<T, N>::identity() + a * small;
    if (k % 6 == 3) a = outer(a[0], a[1]) + a * (k % 4 == 1 ? 0 : small);
    if (k % 6 == 4) a[N - 1] = a[0] / 3;
    if (k % 6 == 5) {
      for (int r = 0; r < N; ++r) a(r, 0) *= small * small;
    }
    matrices.push_back(a * scales[k / 12 % 8]);
  }
  return matrices;
}

template <class T>
constexpr long double kDecompositionTolerance = 20.0L * std::numeric_limits<T>::epsilon();

/// Whether entry(r, c) is `a`, but for rounding relative to its largest element.
template <class T, int N, class Entry>
bool reproduces(const Mat<T, N>& a, Entry entry) {
  long double largest = 0;
  for (int i = 0; i < N * N; ++i)
    largest = std::max<long double>(largest, std::abs(a(i / N, i % N)));
  const long double allowed =
      largest * kDecompositionTolerance<T> + 2.0L * std::numeric_limits<T>::denorm_min();
  for (int i = 0; i < N * N; ++i) {
    if (!(std::abs(entry(i / N, i % N) - a(i / N, i % N)) <= allowed)) return false;
  }
  return true;
}

template <class T, int N>
bool is_rotation(const Mat<T, N>& m) {
  const auto gram = [&](int r, int c) {
    long double total = 0;
    for (int k = 0; k < N; ++k) total += static_cast<long double>(m(r, k)) * m(c, k);
    return total;
  };
  long double handedness = m(0, 0) * m(1, 1) - m(0, 1) * m(1, 0);
  if constexpr (N == 3) {
    handedness = handedness * m(2, 2) + (m(0, 1) * m(1, 2) - m(0, 2) * m(1, 1)) * m(2, 0) +
                 (m(0, 2) * m(1, 0) - m(0, 0) * m(1, 2)) * m(2, 1);
  }
  return handedness > 0 && reproduces(Mat<T, N>::identity(), gram);
}

template <class T, int N>
testing::AssertionResult refuted(const Mat<T, N>& a, const char* reason) {
  testing::AssertionResult result = testing::AssertionFailure() << reason << " for";
  for (int i = 0; i < N * N; ++i) result << ' ' << a(i / N, i % N);
  return result;
}

template <class T, int N>
testing::AssertionResult is_svd_of(const Mat<T, N>& a, const Svd<T, N>& d) {
  if (!is_rotation(d.u) || !is_rotation(d.v)) return refuted(a, "u or v is no rotation");
  for (int i = 1; i < N; ++i) {
    if (!(d.sigma[i - 1] >= std::abs(d.sigma[i]))) return refuted(a, "sigma is out of order");
  }
  const auto product = [&](int r, int c) {
    long double total = 0;
    for (int k = 0; k < N; ++k)
      total += static_cast<long double>(d.u(r, k)) * d.sigma[k] * d.v(c, k);
    return total;
  };
  return reproduces(a, product) ? testing::AssertionSuccess() : refuted(a, "the product differs");
}

/// `sigma` are a's singular values. Only the nearest rotation gives the stretch their sum as trace.
template <class T, int N>
testing::AssertionResult is_polar_of(const Mat<T, N>& a, const Polar<T, N>& d,
                                     const Vec<T, N>& sigma) {
  if (!is_rotation(d.rotation)) return refuted(a, "the rotation is none");
  if (d.stretch != transpose(d.stretch)) return refuted(a, "the stretch is not symmetric");
  long double excess = 0;
  for (int i = 0; i < N; ++i) excess += static_cast<long double>(d.stretch(i, i)) - sigma[i];
  if (!(std::abs(excess) <=
        N * (sigma[0] * kDecompositionTolerance<T> + std::numeric_limits<T>::denorm_min()))) {
    return refuted(a, "the rotation is not the nearest");
  }
  const auto product = [&](int r, int c) {
    long double total = 0;
    for (int k = 0; k < N; ++k)
      total += static_cast<long double>(d.rotation(r, k)) * d.stretch(k, c);
    return total;
  };
  return reproduces(a, product) ? testing::AssertionSuccess() : refuted(a, "the product differs");
}

}  // namespace kiln::test

#include <gtest/gtest.h>

#include <cstdint>
#include <kiln/kernel.hpp>
#include <random>
#include <type_traits>

#include "tests/kernel/failure_of.hpp"

// As kernels are written. A name that is ambiguous with the standard library's would not compile.
using namespace kiln;
using kiln::test::failure_of;

namespace {

using V3 = Vec<float, 3>;
using M2 = Mat<float, 2>;

template <class A, class B>
constexpr bool kMultiplies = requires(A a, B b) { a * b; };
template <class A, class B>
constexpr bool kHasMin = requires(A a, B b) { min(a, b); };

static_assert(sizeof(V3) == 12 && alignof(V3) == 4 && std::is_trivial_v<V3>);
static_assert(sizeof(Mat<double, 2, 3>) == 48 && std::is_trivial_v<Mat<double, 2, 3>>);
static_assert(kMultiplies<V3, double> && kMultiplies<Const<int>, V3> &&
              kMultiplies<M2, View<const float, 0>>);
static_assert(!kMultiplies<Vec<int, 2>, float> &&
                  !std::is_constructible_v<Vec<int, 2>, float, float>,
              "no silent truncation");
static_assert(!std::is_constructible_v<V3, float>, "no silent broadcast");
static_assert(!kHasMin<int, unsigned>, "no silent change of sign");
static_assert(std::is_same_v<decltype(sqrt(1.0F)), float>);
static_assert(std::is_same_v<decltype(abs(1.0F)), float>);
static_assert(determinant(Mat<int, 2>{1, 2, 3, 4}) == -2);

TEST(Scalar, MinMaxAndClampMixTypes) {
  EXPECT_EQ(max(std::int64_t{-1}, 0), 0);
  EXPECT_EQ(min(0.5F, 1), 0.5F);
  EXPECT_EQ(clamp(Index<1>(9), 0, Const<int>{4}), 4);
  EXPECT_EQ(clamp(-1.0F, 0.0F, 1.0F), 0);
}

TEST(Vec, OperatorsWorkElementByElement) {
  const V3 a{1, 2, 4};
  EXPECT_EQ(a + a * a - 1, (V3{1, 5, 19}));
  EXPECT_EQ(8 / a - (2 - a) / 2, (V3{7.5, 4, 3}));
  EXPECT_EQ(-a, (V3{-1, -2, -4}));
  EXPECT_EQ((Vec{7, 9} % 4), (Vec{3, 1}));
  EXPECT_NE(a, (V3{1, 2, 5}));
}

TEST(Vec, ScalingByItsOwnElementReadsItOnce) {
  V3 a{2, 4, 6};
  a /= a[0];
  EXPECT_EQ(a, (V3{1, 2, 3}));
}

TEST(Vec, ProductsAndNorms) {
  const V3 a{2, 3, 6};
  EXPECT_EQ(dot(a, V3{1, -1, 2}), 11);
  EXPECT_EQ(cross(a, V3{1, -1, 2}), (V3{12, 2, -5}));
  EXPECT_EQ(cross(Vec{1, 2}, Vec{3, 4}), -2);
  EXPECT_EQ(norm(a), 7);
  EXPECT_EQ(normalized(V3{0, -3, 0}), -V3::unit(1));
  EXPECT_EQ(sum(a), 11);
  EXPECT_EQ(product(a), 36);
}

TEST(Vec, RoundingAndLimits) {
  const V3 a{-1.5, 0.25, 2.5};
  EXPECT_EQ(a.cast<int>(), (Vec{-1, 0, 2}));
  EXPECT_EQ(floor(a), (V3{-2, 0, 2}));
  EXPECT_EQ(ceil(a), (V3{-1, 1, 3}));
  EXPECT_EQ(round(a), (V3{-2, 0, 3}));
  EXPECT_EQ(abs(a), (V3{1.5, 0.25, 2.5}));
  EXPECT_EQ(min(a, V3::zero()), (V3{-1.5, 0, 0}));
  EXPECT_EQ(max(a, 1), (V3{1, 1, 2.5}));
  EXPECT_EQ(clamp(a, 0, 1), (V3{0, 0.25, 1}));
  EXPECT_EQ(min(a), -1.5);
  EXPECT_EQ(max(a), 2.5);
  EXPECT_EQ(a.map([](float x) { return x > 0; }), (Vec{false, true, true}));
}

TEST(Mat, IsRowMajor) {
  const Mat<int, 2, 3> a{{1, 2, 3}, {4, 5, 6}};
  EXPECT_EQ(a, (Mat<int, 2, 3>{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(a(1, 0), 4);
  EXPECT_EQ(&a[1][0], &a[0][0] + 3);
  EXPECT_EQ(a.column(2), (Vec{3, 6}));
  EXPECT_EQ(transpose(a), (Mat<int, 3, 2>{1, 4, 2, 5, 3, 6}));
}

TEST(Mat, Products) {
  const Mat<int, 2, 3> a{1, 2, 3, 4, 5, 6};
  EXPECT_EQ(a * transpose(a), (Mat<int, 2>{14, 32, 32, 77}));
  EXPECT_EQ((a * Vec{1, 0, -1}), (Vec{-2, -2}));
  EXPECT_EQ((Vec{1, -1} * a), (Vec{-3, -3, -3}));
  EXPECT_EQ(outer(Vec{1, 2}, Vec{3, 4, 5}), (Mat<int, 2, 3>{3, 4, 5, 6, 8, 10}));
  EXPECT_EQ(squared_norm(a), 91);
  M2 b{1, 2, 3, 4};
  b *= b;
  EXPECT_EQ(2 * b - M2::identity() / 2, (M2{13.5, 20, 30, 43.5}));
  EXPECT_EQ(trace(b), 29);
  EXPECT_EQ(abs(-b).cast<int>(), b.map([](float x) { return static_cast<int>(x); }));
}

template <int N>
void check_inverses() {
  std::mt19937 engine(N);
  std::uniform_real_distribution<double> unit(-1, 1);
  for (int trial = 0; trial < 100; ++trial) {
    // The determinant of a product of triangular matrices is known.
    auto lower = Mat<double, N>::identity();
    auto upper = Mat<double, N>::zero();
    for (int r = 0; r < N; ++r) {
      for (int c = 0; c < N; ++c) (c < r ? lower : upper)(r, c) = unit(engine) + (r == c ? -2 : 0);
    }
    const Mat<double, N> a = lower * upper;
    EXPECT_NEAR(determinant(a), product(diagonal(upper)), 1e-12);
    EXPECT_LT(norm(a * inverse(a) - Mat<double, N>::identity()), 1e-13);
  }
}

TEST(Mat, DeterminantAndInverseUpTo4x4) {
  check_inverses<1>();
  check_inverses<2>();
  check_inverses<3>();
  check_inverses<4>();
}

TEST(Mat, SubscriptsAreChecked) {
  Mat<float, 2, 3> a{};
  EXPECT_EQ(failure_of([&] { a[0][-1] = 1; }), "index -1 is outside a Vec of 3");
  EXPECT_EQ(failure_of([&] { a(2, 0) = 1; }), "row 2 is outside a Mat of 2 rows");
  EXPECT_EQ(failure_of([&] { a(0, 3) = 1; }), "column 3 is outside a Mat of 3 columns");
}

}  // namespace

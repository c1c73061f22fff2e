#include <gtest/gtest.h>

#include <kiln/kernel.hpp>

#include "tests/kernel/decomposition_checks.hpp"

namespace kiln::test {
namespace {

template <class T, int N>
void check_hard_matrices() {
  for (const Mat<T, N>& a : hard_matrices<T, N>(4000)) {
    const Svd<T, N> parts = svd(a);
    ASSERT_TRUE(is_svd_of(a, parts));
    ASSERT_TRUE(is_polar_of(a, polar(a), parts.sigma));
  }
}

TEST(Decomposition, HardFloat2x2) { check_hard_matrices<float, 2>(); }
TEST(Decomposition, HardFloat3x3) { check_hard_matrices<float, 3>(); }
TEST(Decomposition, HardDouble2x2) { check_hard_matrices<double, 2>(); }
TEST(Decomposition, HardDouble3x3) { check_hard_matrices<double, 3>(); }

TEST(Decomposition, ReflectionNegatesTheSmallestValue) {
  EXPECT_EQ(svd(Mat<float, 3>::diagonal({-4, 1, 2})).sigma, (Vec<float, 3>{4, 2, -1}));
  EXPECT_EQ(svd(Mat<float, 2>::diagonal({1, -4})).sigma, (Vec<float, 2>{4, -1}));
}

TEST(Decomposition, KeepsSmallValuesOfGradedMatrices) {
  EXPECT_FLOAT_EQ(svd(Mat<float, 2>::diagonal({1, 1e-12F})).sigma[1], 1e-12F);
  EXPECT_FLOAT_EQ(svd(Mat<float, 3>::diagonal({1e-12F, 1, 1e-6F})).sigma[2], 1e-12F);
}

TEST(Decomposition, NanSpreadsAndEnds) {
  EXPECT_TRUE(isnan(svd(Mat<float, 2>::filled(NAN)).sigma[0]));
  EXPECT_TRUE(isnan(svd(Mat<float, 3>::filled(NAN)).sigma[0]));
}

}  // namespace
}  // namespace kiln::test

// Atomics and reductions, called on the host.
#include <gtest/gtest.h>

#include <kiln/kernel.hpp>
#include <thread>

namespace kiln {
namespace {

TEST(Atomic, EachReturnsTheOldValue) {
  int x = 12;
  EXPECT_EQ(atomic_add(x, 2), 12);
  EXPECT_EQ(atomic_and(x, 7), 14);
  EXPECT_EQ(atomic_or(x, 9), 6);
  EXPECT_EQ(atomic_xor(x, 5), 15);
  EXPECT_EQ(atomic_min(x, -4), 10);
  EXPECT_EQ(atomic_max(x, -2), -4);
  EXPECT_EQ(atomic_exchange(x, 8), -2);
  EXPECT_EQ(atomic_compare_and_swap(x, 7, 1), 8);
  EXPECT_EQ(atomic_compare_and_swap(View<int, 0>(&x), 8, 1), 8);
  EXPECT_EQ(atomic_load(x), 1);
}

TEST(Atomic, MinAndMaxIgnoreNan) {
  float x = NAN;
  atomic_max(x, -3);
  atomic_min(x, NAN);
  EXPECT_EQ(x, -3);
}

TEST(Atomic, ThreadsLoseNoAddition) {
  Vec<float, 2> total{};
  const auto add = [&] {
    for (int i = 0; i < 20000; ++i) atomic_add(total, {1, 2});
  };
  std::thread other(add);
  add();
  other.join();
  EXPECT_EQ(total, (Vec<float, 2>{40000, 80000}));
}

TEST(Reduction, CombinesElementByElement) {
  Mat<int, 2> total{1, 1, 1, 1};
  Sum<Mat<int, 2>>(&total) += {1, 2, 3, 4};
  EXPECT_EQ(total, (Mat<int, 2>{2, 3, 4, 5}));
  Vec<float, 2> greatest{-5, -1};
  Max<Vec<float, 2>>(&greatest).combine({-2, -3});
  EXPECT_EQ(greatest, (Vec<float, 2>{-2, -1}));
}

TEST(Reduction, ExtremesIgnoreNanAndOrderZeros) {
  for (const double first : {0.0, -0.0}) {
    double least = NAN;
    double greatest = NAN;
    for (const double value : {first, double{NAN}, -first}) {
      Min<double>(&least).combine(value);
      Max<double>(&greatest).combine(value);
    }
    EXPECT_TRUE(least == 0 && signbit(least));
    EXPECT_TRUE(greatest == 0 && !signbit(greatest));
  }
}

}  // namespace
}  // namespace kiln

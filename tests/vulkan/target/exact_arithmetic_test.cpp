// Lavapipe divides exactly, so the routines for devices that do not are given poor estimates here.
#include "compiler/vulkan/exact_arithmetic.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace kiln::exact {
namespace {

std::mt19937_64 engine;

// Off by up to four ULP of a float, in either type.
struct PoorEstimates {
  template <class T>
  static T blurred(T exact) {
    return exact * (1 + (static_cast<T>(static_cast<int>(engine() % 9) - 4) * T{0x1p-23}));
  }
  template <class T>
  static T quotient(T x, T y) {
    return blurred(x / y);
  }
  template <class T>
  static T root(T x) {
    return blurred(std::sqrt(x));
  }
};

template <class T>
class ExactArithmetic : public testing::Test {
 protected:
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using Routines = Arithmetic<T, PoorEstimates>;
  static constexpr int kSamples = 100'000;

  void SetUp() override { engine.seed(1); }

  static T near_one() { return std::ldexp(static_cast<T>(engine() >> 1U), -62); }

  // Special values, any bits, subnormals, few digits, and numbers of one size, which cancel.
  static T sample() {
    const std::vector<T> special{0,
                                 1,
                                 3,
                                 Limits::denorm_min(),
                                 Limits::min(),
                                 Limits::max(),
                                 Limits::infinity(),
                                 Limits::quiet_NaN(),
                                 1 - (Limits::epsilon() / 2)};
    const T any = std::bit_cast<T>(static_cast<Bits>(engine()));
    const std::vector<T> choices{
        special[engine() % special.size()], any, near_one() * Limits::min(),
        std::ldexp(static_cast<T>(engine() % 64), static_cast<int>(engine() % 64) - 32),
        near_one()};
    return std::copysign(choices[engine() % choices.size()], any);
  }

  static bool same(T x, T y) {
    return std::bit_cast<Bits>(x) == std::bit_cast<Bits>(y) || (std::isnan(x) && std::isnan(y));
  }
};

using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactArithmetic, Floats);

TYPED_TEST(ExactArithmetic, DivisionAndRootsAreCorrectlyRounded) {
  for (int i = 0; i < this->kSamples; ++i) {
    const TypeParam x = this->sample();
    const TypeParam y = this->sample();
    ASSERT_TRUE(this->same(TestFixture::Routines::divide(x, y), x / y))
        << std::hexfloat << x << " / " << y;
    ASSERT_TRUE(this->same(TestFixture::Routines::root(x), std::sqrt(x))) << std::hexfloat << x;
    ASSERT_TRUE(this->same(TestFixture::Routines::root(x * x), std::sqrt(x * x)))
        << std::hexfloat << x;
  }
}

TYPED_TEST(ExactArithmetic, FmaRoundsOnce) {
  for (int i = 0; i < this->kSamples; ++i) {
    const TypeParam x = this->sample();
    const TypeParam y = this->sample();
    for (const TypeParam z : {this->sample(), -(x * y)}) {
      ASSERT_TRUE(this->same(TestFixture::Routines::fused(x, y, z), std::fma(x, y, z)))
          << std::hexfloat << x << " * " << y << " + " << z;
    }
  }
}

TYPED_TEST(ExactArithmetic, TheCheapFmaFindsAProductsError) {
  for (int i = 0; i < this->kSamples; ++i) {
    const TypeParam x = this->near_one();
    const TypeParam y = this->near_one();
    ASSERT_EQ(TestFixture::Routines::nearly_fused(x, y, -(x * y)), std::fma(x, y, -(x * y)));
  }
  const TypeParam most = TestFixture::Limits::max();
  const TypeParam root = std::sqrt(most);
  for (const auto& [x, y] : {std::pair(most, TypeParam{0.3}), std::pair(root, root)}) {
    EXPECT_EQ(TestFixture::Routines::nearly_fused(x, y, -(x * y)), std::fma(x, y, -(x * y)));
  }
}

}  // namespace
}  // namespace kiln::exact

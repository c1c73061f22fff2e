#include <gtest/gtest.h>

#include <cstdint>
#include <kiln/kernel.hpp>

#include "tests/kernel/failure_of.hpp"

namespace kiln::test {
namespace {

enum class Phase : std::uint8_t { solid = 7 };

TEST(Report, AssertAloneGivesItsConditionWithBraces) {
  const int count = 2;
  EXPECT_EQ(failure_of([&] { KILN_ASSERT(count == int{}); }), "assertion failed: count == int{}");
}

TEST(Report, AssertEvaluatesItsConditionOnceAndValuesOnlyOnFailure) {
  int conditions = 0;
  int values = 0;
  KILN_ASSERT(++conditions > 0, "{}", ++values);
  EXPECT_EQ(conditions, 1);
  EXPECT_EQ(values, 0);
}

TEST(Report, FormatsEveryKindOfValue) {
  EXPECT_EQ(failure_of([] {
              KILN_ASSERT(false, "{} {} {} {} {} {} {}", std::int8_t{-3}, ~0ULL, 0.1F, 0.1, true,
                          Phase::solid, Const<int>{4});
            }),
            "-3 18446744073709551615 0.1 0.1 true 7 4");
  EXPECT_EQ(failure_of([] {
              KILN_ASSERT(false, "{} {} {} {} {{}}", Index<1>(5), Index<2>(1, -2), Vec{0.5F, 2.0F},
                          Mat<int, 2>(1, 2, 3, 4));
            }),
            "5 [1, -2] [0.5, 2] [[1, 2], [3, 4]] {}");
}

TEST(Report, RefusesAFormatThatDoesNotFit) {
  EXPECT_EQ(failure_of([] { KILN_PRINT("{} {}", 1); }),
            "the format \"{} {}\" does not fit its values");
  EXPECT_EQ(failure_of([] { KILN_PRINT("none", 1); }),
            "the format \"none\" does not fit its values");
  EXPECT_EQ(failure_of([] { KILN_PRINT("{", 1); }), "the format \"{\" does not fit its values");
}

TEST(Report, PrintWritesOneLine) {
  testing::internal::CaptureStdout();
  KILN_PRINT("x is {}", 1.5);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "x is 1.5\n");
}

}  // namespace
}  // namespace kiln::test

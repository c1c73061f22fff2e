#include <cmath>

#include "tests/conformance/fixture.hpp"
#include "tests/conformance/math_error.hpp"

namespace kiln::test {
namespace {

class Math : public Conformance {
 protected:
  Math() : Conformance("math") {}
};

// Half an ULP, and the reference's own rounding.
constexpr double kCorrectlyRounded = 0.501;

void expect_within_bounds(const std::vector<MathError>& errors, Build build = Build::standard) {
  ASSERT_FALSE(errors.empty());
  for (const MathError& error : errors) {
    const bool estimated = build == Build::fast_math && error.function == "sqrt";
    EXPECT_LE(error.ulps, std::max<double>(estimated ? 4 : error.allowed_ulps, kCorrectlyRounded))
        << error.function << " at " << error.x << ", " << error.y;
  }
}

TEST_F(Math, EveryFloatFunctionIsAccurate) {
  expect_within_bounds(measure_math<float>(exec, Build::standard, items(3000)));
  expect_within_bounds(measure_math_at_special_values<float>(exec));
}

TEST_F(Math, EveryDoubleFunctionIsAccurate) {
  expect_within_bounds(measure_math<double>(exec, Build::standard, items(3000)));
  expect_within_bounds(measure_math_at_special_values<double>(exec));
}

TEST_F(Math, EveryFloatFunctionIsAccurateUnderFastMath) {
  expect_within_bounds(measure_math<float>(exec, Build::fast_math, items(3000)), Build::fast_math);
}

TEST_F(Math, EveryDoubleFunctionIsAccurateUnderFastMath) {
  expect_within_bounds(measure_math<double>(exec, Build::fast_math, items(3000)), Build::fast_math);
}

TEST_F(Math, SincosCNamesAndIntegerArgumentsLink) {
  const auto result = kernel("c_spellings").call<Vec<double, 8>>(0.5F, 4);
  const double expected[] = {
      std::sin(0.5), std::cos(0.5), std::sin(0.5), std::cos(0.5), 0.625, 32, 1.25, 1};
  for (int i = 0; i < 8; ++i)
    EXPECT_NEAR(result[i], expected[i], i == 2 || i == 3 ? 1e-15 : 1e-6) << i;
}

TEST_F(Math, Exp10Links) {
  const auto result = kernel("powers_of_ten").call<Vec<double, 2>>(2.0F);
  EXPECT_NEAR(result[0], 100, 1e-4);
  EXPECT_NEAR(result[1], 100, 1e-12);
}

}  // namespace
}  // namespace kiln::test

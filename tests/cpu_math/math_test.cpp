// The math functions that CPU code computes in line, over the whole range of each type.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <kiln/kiln.hpp>
#include <limits>
#include <numbers>
#include <random>

namespace kiln::test {
namespace {

using Exact = long double;

// X(name, its arguments, allowed error in ULP)
// clang-format off
#define INLINE_FUNCTIONS(X)                                                                    \
  X(sin, (x), 2) X(cos, (x), 2) X(tan, (x), 4) X(asin, (x), 3) X(acos, (x), 2) X(atan, (x), 2) \
  X(atan2, (x, y), 2) X(sinh, (x), 2) X(cosh, (x), 2) X(tanh, (x), 3) X(asinh, (x), 2)         \
  X(acosh, (x), 3) X(atanh, (x), 2) X(exp, (x), 1.5) X(exp2, (x), 1.5) X(expm1, (x), 2.5)      \
  X(log, (x), 1) X(log2, (x), 1.5) X(log10, (x), 1.5) X(log1p, (x), 1) X(pow, (x, y), 1)       \
  X(cbrt, (x), 1) X(hypot, (x, y), 1.5)
// clang-format on

struct Function {
  std::string name;
  std::string arguments;
  Exact (*reference)(Exact x, Exact y);
  double allowed_ulps;
};

#define FUNCTION(name, arguments, allowed)                                                   \
  {#name, #arguments, [](Exact x, [[maybe_unused]] Exact y) { return std::name arguments; }, \
   allowed},
const Function kFunctions[] = {INLINE_FUNCTIONS(FUNCTION)};
#undef FUNCTION

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

std::string kernel_text(const std::string& name, const std::string& expression) {
  return "KILN_KERNEL void " + name +
         "(Index<1> i, View<T> out, View<const T> xs, View<const T> ys) {\n"
         "  [[maybe_unused]] const T x = xs[i], y = ys[i];\n  out[i] = " +
         expression + ";\n}\n";
}

template <class T>
struct Inputs {
  std::vector<T> xs;
  std::vector<T> ys;

  void add(Exact x, Exact y = 1) {
    xs.push_back(static_cast<T>(x));
    ys.push_back(static_cast<T>(y));
  }
};

// Any bits at all; the edges of each function's cases; angles next to multiples of pi / 2; and
// powers whose results cover the type's range.
template <class T>
Inputs<T> hard_inputs() {
  using Limits = std::numeric_limits<T>;
  constexpr Exact kLn2 = std::numbers::ln2_v<Exact>;
  constexpr int kLowest = Limits::min_exponent - Limits::digits;
  constexpr int kHighest = Limits::max_exponent;
  std::mt19937_64 engine(1);
  const auto any = [&] { return std::bit_cast<T>(static_cast<Bits<T>>(engine())); };
  const auto up_to = [&](Exact size) { return size * (std::ldexp(Exact(engine()), -63) - 1); };
  const auto tiny = [&] {
    return std::ldexp(up_to(1), -static_cast<int>(engine() % Limits::digits));
  };

  Inputs<T> inputs;
  const char* wanted = std::getenv("KILN_MATH_ROUNDS");
  for (int round = wanted != nullptr ? std::stoi(wanted) : 400; round > 0; --round) {
    inputs.add(any(), any());
    inputs.add(up_to(2), up_to(2));
    inputs.add(up_to(30), std::round(up_to(30)));
    inputs.add(up_to(kHighest * 1.1L), up_to(3));
    inputs.add(up_to(Limits::min()), up_to(Limits::min()));
    inputs.add(up_to(Limits::max()), up_to(Limits::max()));
    inputs.add(std::round(1 / tiny()) * std::numbers::pi_v<Exact> / 2);
    for (const Exact edge : {0.5L, 1.0L, -1.0L, kHighest * kLn2, (kHighest + 1) * kLn2,
                             kLowest * kLn2, Exact{kHighest}, Exact{kLowest - 1}}) {
      inputs.add(edge * (1 + tiny()), 1 + tiny());
    }
    for (const Exact base : {Exact{std::abs(any())}, 1 + (tiny() / 2), 1 + up_to(0.5)}) {
      inputs.add(base, up_to(kLowest - 2) / std::log2(Exact{static_cast<T>(base)}));
    }
  }
  const T specials[] = {0,
                        Limits::denorm_min(),
                        0.5,
                        1,
                        2,
                        3,
                        Limits::max(),
                        Limits::infinity(),
                        Limits::quiet_NaN()};
  for (const T x : specials) {
    for (const T y : specials) {
      for (const int signs : {0, 1, 2, 3}) inputs.add(signs % 2 != 0 ? -x : x, signs > 1 ? -y : y);
    }
  }
  return inputs;
}

template <class T>
double ulps_between(T result, Exact exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(exact) && std::isnan(result)) return 0;
  if (std::isnan(exact) || std::isnan(result) || std::signbit(exact) != std::signbit(result)) {
    return HUGE_VAL;
  }
  const Exact beyond = std::ldexp(Exact{1}, Limits::max_exponent);
  const Exact size = std::min(std::abs(exact), beyond);
  if (size == beyond) return std::isinf(result) ? 0 : HUGE_VAL;
  const int exponent = std::max(std::ilogb(size), Limits::min_exponent - 1);
  const Exact error = std::abs(std::min<Exact>(std::abs(result), beyond) - size);
  return static_cast<double>(std::ldexp(error, Limits::digits - 1 - exponent));
}

template <class T>
class InlineMath : public testing::Test {
 protected:
  void SetUp() override {
    const std::string& level = executor.info().targets.front();
    if (level != "x86-64-v3" && level != "x86-64-v4") {
      GTEST_SKIP() << "without fused multiply-add, kernels call the C library";
    }
  }

  Module compile(const std::string& kernels, const CompileOptions& options = {}) const {
    return executor.compile(std::string("#include <kiln/kernel.hpp>\nusing namespace kiln;\n") +
                                (sizeof(T) == 4 ? "using T = float;\n" : "using T = double;\n") +
                                kernels,
                            options);
  }

  Module compile_all(int lanes) const {
    std::string kernels;
    for (const Function& function : kFunctions) {
      kernels += kernel_text("apply_" + function.name, function.name + function.arguments);
    }
    return compile(kernels, {.lanes = lanes});
  }

  std::vector<T> apply(const Kernel& kernel, const Inputs<T>& inputs) const {
    const Tensor out = executor.empty<T>({inputs.xs.size()});
    kernel.launch({inputs.xs.size()}, out, executor.upload(inputs.xs), executor.upload(inputs.ys));
    return out.to_vector<T>();
  }

  std::vector<T> evaluate(const std::string& expression, const Inputs<T>& inputs,
                          const CompileOptions& options = {}) const {
    return apply(compile(kernel_text("apply", expression), options).kernel("apply"), inputs);
  }

  Executor executor{"cpu"};
};

using Types = testing::Types<float, double>;
TYPED_TEST_SUITE(InlineMath, Types);

TYPED_TEST(InlineMath, IsAccurateEverywhereWithTheSameBitsInLanes) {
  using T = TypeParam;
  const Inputs<T> inputs = hard_inputs<T>();
  const Module scalar = this->compile_all(1);
  const Module vector = this->compile_all(0);
  for (const Function& function : kFunctions) {
    const std::vector<T> results = this->apply(scalar.kernel("apply_" + function.name), inputs);
    const std::vector<T> in_lanes = this->apply(vector.kernel("apply_" + function.name), inputs);
    double worst = 0;
    std::size_t worst_at = 0;
    int differences = 0;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const double ulps = ulps_between(results[i], function.reference(inputs.xs[i], inputs.ys[i]));
      if (ulps > worst) std::tie(worst, worst_at) = std::pair(ulps, i);
      differences += std::bit_cast<Bits<T>>(results[i]) != std::bit_cast<Bits<T>>(in_lanes[i]) &&
                     !(std::isnan(results[i]) && std::isnan(in_lanes[i]));
    }
    EXPECT_LE(worst, function.allowed_ulps)
        << function.name << " gave " << std::hexfloat << results[worst_at] << " at "
        << inputs.xs[worst_at] << ", " << inputs.ys[worst_at];
    EXPECT_EQ(differences, 0) << function.name;
  }
}

TYPED_TEST(InlineMath, PowersThatTheTypeCanHoldAreExact) {
  using T = TypeParam;
  const Exact limit = std::ldexp(Exact{1}, std::numeric_limits<T>::digits);
  Inputs<T> inputs;
  std::vector<T> expected;
  for (int base = -300; base <= 300; ++base) {
    Exact power = 1;
    for (int exponent = 0; exponent < 60 && std::abs(power) < limit; ++exponent) {
      inputs.add(base, exponent);
      expected.push_back(static_cast<T>(power));
      power *= base;
    }
    inputs.add(base * base, 0.5);
    expected.push_back(static_cast<T>(std::abs(base)));
  }
  EXPECT_EQ(this->evaluate("pow(x, y)", inputs), expected);
}

TYPED_TEST(InlineMath, WholeLogarithmsAndRootsAreExact) {
  using T = TypeParam;
  Inputs<T> inputs;
  for (int n = 0; n <= (sizeof(T) == 4 ? 10 : 22); ++n) inputs.add(n, std::pow(10.0L, n));
  EXPECT_EQ(
      this->evaluate("log10(y) == x && log2(exp2(x)) == x && exp2(-x) == ldexp(T(1), -int(x)) "
                     "&& cbrt(x * x * x) == x && hypot(3 * x, 4 * x) == 5 * x",
                     inputs),
      std::vector<T>(inputs.xs.size(), 1));
}

TYPED_TEST(InlineMath, LiteralExponentsKeepTheSpecialCases) {
  using T = TypeParam;
  const Inputs<T> inputs = hard_inputs<T>();
  for (const double exponent : {1.0, 2.0, -1.0, 0.5}) {
    const auto results = this->evaluate("pow(x, T(" + std::to_string(exponent) + "))", inputs);
    for (std::size_t i = 0; i < results.size(); ++i) {
      ASSERT_LE(ulps_between(results[i], std::pow(Exact{inputs.xs[i]}, exponent)), 0.501)
          << inputs.xs[i] << " to the " << exponent;
    }
  }
}

TYPED_TEST(InlineMath, AConstGivesTheBitsOfAValue) {
  using T = TypeParam;
  const Kernel kernel = this->compile(
                                "KILN_KERNEL int differences(Const<T> a, T b) {\n"
                                "  return (tan(T(a)) != tan(b)) + (tanh(T(a)) != tanh(b)) + "
                                "(exp(T(a)) != exp(b));\n}")
                            .kernel("differences");
  for (int ninths = 1; ninths < 9; ++ninths) {
    const T x = static_cast<T>(ninths) / 9;
    EXPECT_EQ(kernel.call<int>(x, x), 0) << x;
  }
}

TYPED_TEST(InlineMath, FastSinesAreAccurateUpToTheirLimitAndBoundedBeyond) {
  using T = TypeParam;
  const Inputs<T> inputs = hard_inputs<T>();
  for (const Function& function : {kFunctions[0], kFunctions[1]}) {
    const auto results = this->evaluate(function.name + "(x)", inputs, {.fast_math = true});
    for (std::size_t i = 0; i < results.size(); ++i) {
      const T x = inputs.xs[i];
      if (!std::isfinite(x) || x == 0) continue;
      ASSERT_LE(std::abs(results[i]), 1) << function.name << " of " << x;
      if (std::abs(x) > (sizeof(T) == 4 ? 1e6 : 3e13)) continue;
      ASSERT_LE(ulps_between(results[i], function.reference(x, 0)), 3)
          << function.name << " of " << x;
    }
  }
}

}  // namespace
}  // namespace kiln::test

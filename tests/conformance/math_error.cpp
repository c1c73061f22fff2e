#include "tests/conformance/math_error.hpp"

#include <algorithm>
#include <cmath>
#include <kiln/kernel/math.hpp>
#include <limits>
#include <random>

#include "tests/conformance/kernels/math_functions.hpp"
#include "tests/conformance/subnormals.hpp"

namespace kiln::test {
namespace {

using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64, "the reference must be finer than double");

struct Domain {
  const char* text;
  double low;
  double high;
};

/// Inputs whose results stay finite, as fast math requires.
template <class T>
struct Domains {
  static constexpr double kBig = sizeof(T) == 4 ? 1e30 : 1e300;
  static constexpr double kExponent = sizeof(T) == 4 ? 85 : 700;

  Domain none{"", 1, 1};
  Domain unit{"±1", -0.9999999, 0.9999999};
  Domain small{"±9", -9, 9};
  Domain base{"0.001 to 1000", 1e-3, 1e3};
  Domain angle{"±1e5", -1e5, 1e5};
  Domain moderate{"±1e6", -1e6, 1e6};
  Domain exponent{"±E", -kExponent, kExponent};
  Domain wide{"±B", -kBig, kBig};
  Domain positive{"1/B to B", 1 / kBig, kBig};
  Domain above_one{"1 to B", 1, kBig};
  Domain above_minus_one{"-1 to B", -0.9999999, kBig};
};

struct Function {
  const char* name;
  Exact (*reference)(Exact x, Exact y);
  Domain x;
  Domain y;
  int allowed_ulps;
};

template <class T>
std::vector<Function> functions() {
  constexpr Domains<T> kDomains;
#define FUNCTION(name, expression, x_domain, y_domain, allowed)                  \
  {#name, [](Exact x, [[maybe_unused]] Exact y) -> Exact { return expression; }, \
   kDomains.x_domain, kDomains.y_domain, allowed},
  return {MATH_FUNCTIONS(FUNCTION)};
#undef FUNCTION
}

/// In turn: uniform over the domain, uniform over its part within ±10, and uniform in the exponent.
template <class T>
std::vector<T> sample_points(const Domain& domain, int count, unsigned seed) {
  std::mt19937_64 engine(seed);
  const auto between = [&](double low, double high) {
    return low + (high - low) * std::ldexp(engine() >> 11U, -53);
  };
  const double least = domain.low > 0 ? domain.low : std::max(1e-30, 1e-6 / domain.high);
  std::vector<T> points(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) {
    double point = 0;
    if (i % 3 == 0) {
      point = between(domain.low, domain.high);
    } else if (i % 3 == 1) {
      point = between(std::max(domain.low, -10.0), std::min(domain.high, 10.0));
    } else {
      point = std::exp(between(std::log(least), std::log(domain.high)));
      if (-point >= domain.low && engine() % 2 == 0) point = -point;
    }
    points[i] = static_cast<T>(point);
  }
  return points;
}

template <class T>
double ulps_between(T result, Exact exact, bool zeros_have_signs) {
  using Limits = std::numeric_limits<T>;
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isnan(result))
    return std::isnan(rounded) == std::isnan(result) ? 0 : kWrong;
  if (std::isinf(rounded)) return rounded == result ? 0 : kWrong;
  // An error within the bound can overflow, so infinity counts as the step past the largest number.
  const Exact value = std::isinf(result)
                          ? std::ldexp(std::copysign(Exact{1}, result), Limits::max_exponent)
                          : result;
  if (zeros_have_signs && exact == 0 && std::signbit(result) != std::signbit(exact)) return kWrong;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(value - exact), Limits::digits - 1 - exponent));
}

template <class T>
MathError measure(const Executor& executor, const Module& module, Build build,
                  const Function& function, const std::vector<T>& xs, const std::vector<T>& ys) {
  const std::string name = function.name;
  const Tensor out = executor.empty<T>({xs.size()});
  module.kernel("apply_" + name + (sizeof(T) == 4 ? "<float>" : "<double>"))
      .launch({xs.size()}, out, executor.upload(xs), executor.upload(ys));
  const std::vector<T> results = out.to_vector<T>();

  // C leaves open which of two zeros is the lesser.
  const bool zeros_have_signs = build != Build::fast_math && name != "fmin" && name != "fmax";
  MathError worst{name, function.x.text, function.allowed_ulps};
  if (*function.y.text != '\0') worst.domain += std::string(", ") + function.y.text;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const Exact exact = function.reference(xs[i], ys[i]);
    const bool is_flushed = is_subnormal(static_cast<T>(exact)) && results[i] == 0;
    if (is_flushed && flushes_subnormals<T>(executor)) continue;
    const double ulps = ulps_between(results[i], exact, zeros_have_signs);
    if (ulps > worst.ulps) {
      worst.ulps = ulps;
      worst.x = xs[i];
      worst.y = ys[i];
    }
  }
  return worst;
}

}  // namespace

template <class T>
std::vector<MathError> measure_math(const Executor& executor, Build build, int count) {
  const Module module = load_kernels(executor, "math", build);
  std::vector<MathError> errors;
  for (const Function& function : functions<T>()) {
    std::vector<T> ys = sample_points<T>(function.y, count, 2);
    std::shuffle(ys.begin(), ys.end(), std::mt19937(3));  // Pairs each way of sampling with each.
    errors.push_back(
        measure(executor, module, build, function, sample_points<T>(function.x, count, 1), ys));
  }
  return errors;
}

template <class T>
std::vector<MathError> measure_math_at_special_values(const Executor& executor) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::quiet_NaN()};
  for (const T size : {T{0}, Limits::denorm_min(), Limits::min(), T{0.5}, T{1}, T{1.5}, T{2}, T{3},
                       T{1000}, static_cast<T>(0x1p30 + 1.5), Limits::max(), Limits::infinity()}) {
    if (size == Limits::denorm_min() && flushes_subnormals<T>(executor)) continue;
    values.insert(values.end(), {size, -size});
  }
  std::vector<T> xs;
  std::vector<T> ys;
  for (const T x : values) {
    xs.insert(xs.end(), values.size(), x);
    ys.insert(ys.end(), values.begin(), values.end());
  }
  const Module module = load_kernels(executor, "math");
  std::vector<MathError> errors;
  for (const Function& function : functions<T>())
    errors.push_back(measure(executor, module, Build::standard, function, xs, ys));
  return errors;
}

template std::vector<MathError> measure_math<float>(const Executor&, Build, int);
template std::vector<MathError> measure_math<double>(const Executor&, Build, int);
template std::vector<MathError> measure_math_at_special_values<float>(const Executor&);
template std::vector<MathError> measure_math_at_special_values<double>(const Executor&);

}  // namespace kiln::test

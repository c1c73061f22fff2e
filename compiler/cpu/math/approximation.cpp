#include "compiler/cpu/math/approximation.hpp"

#include <cmath>
#include <numbers>
#include <vector>

namespace kiln::compiler::math {
namespace {

// Enough for the slowest of the series to converge in long double.
constexpr int kSeriesTerms = 64;

// Dividing by (x - node) for each node in turn leaves Newton's form, which is then multiplied out.
std::vector<long double> interpolate(const Series& series, int terms) {
  std::vector<long double> sum(kSeriesTerms);
  for (int power = 0; power < kSeriesTerms; ++power) sum[power] = series.coefficient(power);
  const auto node = [&](int i) {
    const long double place = std::cos(std::numbers::pi_v<long double> * (i + 0.5L) / terms);
    return series.low + ((series.high - series.low) * (1 + place) / 2);
  };
  for (int i = 0; i < terms; ++i) {
    const long double at = node(i);
    for (int power = kSeriesTerms - 2; power >= i; --power) sum[power] += at * sum[power + 1];
  }
  sum.resize(terms);
  for (int i = terms - 2; i >= 0; --i) {
    const long double at = node(i);
    for (int power = i; power < terms - 1; ++power) sum[power] -= at * sum[power + 1];
  }
  return sum;
}

}  // namespace

// Horner's rule in x^2 over pairs of terms halves the chain that the processor must wait for. The
// first term comes last and alone, so that only one rounding is as large as the result's.
Real polynomial(Real x, const Series& series, int terms) {
  const std::vector<long double> coefficients = interpolate(series, terms);
  const Real square = x * x;
  const auto pair_at = [&](int power) {
    return power + 1 < terms ? fma(x, coefficients[power + 1], coefficients[power])
                             : x.constant(coefficients[power]);
  };
  int power = terms - 1 - (terms % 2);
  Real sum = pair_at(power);
  for (power -= 2; power > 0; power -= 2) sum = fma(sum, square, pair_at(power));
  return fma(sum, x, coefficients[0]);
}

long double factorial(int n) {
  long double product = 1;
  for (int factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}

Pair split_constant(Real model, long double high, long double low) {
  const long double rounded =
      model.is_float() ? static_cast<float>(high) : static_cast<double>(high);
  return {model.constant(rounded), model.constant((high - rounded) + low)};
}

Pair exact_product(Real a, Real b) {
  const Real product = a * b;
  return {product, fma(a, b, -product)};
}

Pair exact_sum(Real a, Real b) {
  const Real sum = a + b;
  return {sum, (a - sum) + b};
}

long double rounder(Real model) { return std::ldexp(1.5L, model.fraction_bits()); }

Real power_of_two(Real n) {
  return from_bits(bits_of(n + (rounder(n) + n.exponent_bias())) << n.fraction_bits());
}

}  // namespace kiln::compiler::math

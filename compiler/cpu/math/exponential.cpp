// Exponentials, logarithms, and the functions that are built on them.
#include <cmath>
#include <numbers>

#include "compiler/cpu/math/approximation.hpp"
#include "compiler/cpu/math/functions.hpp"

namespace kiln::compiler::math {
namespace {

constexpr long double kLn2 = std::numbers::ln2_v<long double>;
constexpr long double kLog2E = std::numbers::log2e_v<long double>;
constexpr long double kLog10E = std::numbers::log10e_v<long double>;
constexpr long double kRootOfHalf = std::numbers::sqrt2_v<long double> / 2;

Pair ln2(Real model) { return split_constant(model, 0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56); }

// (e^r - 1 - r) / r^2
constexpr Series kExpTail{[](int n) { return 1 / factorial(n + 2); }, -0.347L, 0.347L};
// (sinh(x) - x) / x^3, in x^2
constexpr Series kSinhTail{[](int n) { return 1 / factorial((2 * n) + 3); }, 0, 1};
// (2 atanh(s) - 2 s) / s^3, in s^2, and the same one term further on
constexpr Series kAtanhTail{[](int n) { return 2.0L / ((2 * n) + 3); }, 0, 0.02944L};
constexpr Series kAtanhFarTail{[](int n) { return 2.0L / ((2 * n) + 5); }, 0, 0.02944L};
// cbrt(1 + f)
constexpr Series kCubeRoot{[](int n) {
                             long double binomial = 1;
                             for (int i = 0; i < n; ++i) binomial *= ((1.0L / 3) - i) / (i + 1);
                             return binomial;
                           },
                           -0.293L, 0.415L};

// 2^(exponent - halvings), for the whole exponent nearest to x * factor. It may be twice as far
// from 1 as a number can.
class BinaryScale {
 public:
  BinaryScale(Real x, long double factor, int halvings = 0)
      : offset_(rounder(x) + (2 * x.exponent_bias()) - halvings),
        shifted_(fma(x, factor, offset_)) {}

  Real exponent() const { return shifted_ - offset_; }

  // A product with one and then the other overflows and underflows just where the result does.
  Real first_half() const { return from_bits(half() << shifted_.fraction_bits()); }
  Real second_half() const {
    return from_bits((bits_of(shifted_) - half()) << shifted_.fraction_bits());
  }
  Real times_one_plus(Real excess) const {
    const Real first = first_half();
    return fma(excess, first, first) * second_half();
  }

 private:
  Bits half() const { return bits_of(shifted_) >> 1; }

  long double offset_;
  Real shifted_;
};

// Past these, 2^x overflows even when halved, or rounds to zero.
long double highest_power(Real x) { return x.exponent_bias() + 3; }
long double lowest_power(Real x) { return -(x.exponent_bias() + x.fraction_bits() + 0.25L); }

// `power(x)`, for a function that grows like 2^(x / unit). Results that vanish are not computed,
// since an underflow stalls some processors.
template <class Power>
Real within_range(Real x, long double unit, Power power) {
  const Flag vanishes = x < lowest_power(x) * unit;
  return select(vanishes, 0, power(select(vanishes, 0, at_most(x, highest_power(x) * unit))));
}

Real less_multiple_of_ln2(Real x, Real n) {
  const Pair step = ln2(x);
  return fma(n, -step.low, fma(n, -step.high, x));
}

int exp_terms(Real x) { return x.pick(5, 10); }

Real expm1_near_zero(Real r, int terms) { return fma(r * r, polynomial(r, kExpTail, terms), r); }

// e^x / 2^halvings
Real halved_exp(Real x, int halvings) {
  const BinaryScale scale(x, kLog2E, halvings);
  const Real r = less_multiple_of_ln2(x, scale.exponent());
  return scale.times_one_plus(expm1_near_zero(r, exp_terms(x)));
}

Real half_exp(Real size) { return halved_exp(at_most(size, highest_power(size) * kLn2), 1); }

// For an x between -40 and the point where the result overflows.
Real bounded_expm1(Real x) {
  const Real n = fma(x, kLog2E, rounder(x)) - rounder(x);
  const Real excess = expm1_near_zero(less_multiple_of_ln2(x, n), exp_terms(x) + 1);
  const Real quarter = power_of_two(n - 2);
  return select(equal(n, 0), excess, 4 * fma(quarter, excess, quarter - 0.25));
}

// (1 + fraction) * 2^exponent, with 1 + fraction between the roots of 1/2 and 2.
struct Decomposed {
  Real fraction;
  Real exponent;
};

// For a positive, normal x. `excess` is taken off the exponent.
Decomposed decompose_normal(Real x, Operand excess = 0) {
  const int shift = x.fraction_bits();
  const Bits least = bits_of(x.constant(kRootOfHalf));
  const Bits moved = bits_of(x) + (bits_of(x.constant(1)) - least);
  const Real mantissa = from_bits(low_bits(moved, shift) + least);
  const Real exponent = from_bits((moved >> shift) + bits_of(x.constant(rounder(x))));
  return {mantissa - 1, exponent - (excess.like(x) + (rounder(x) + x.exponent_bias()))};
}

// For a positive, finite x.
Decomposed decompose(Real x) {
  const int shift = x.fraction_bits();
  const Flag subnormal = x < std::ldexp(1.0L, 1 - x.exponent_bias());
  return decompose_normal(select(subnormal, x * std::ldexp(1.0L, shift), x),
                          select(subnormal, x.constant(shift), 0));
}

// f - log(1 + f), by log(1 + f) = 2 atanh(f / (2 + f)).
Real log_shortfall(Real f, int terms) {
  const Real s = f / (2 + f);
  const Real square = s * s;
  return s * fma(-square, polynomial(square, kAtanhTail, terms), f);
}

int log_terms(Real x) { return x.pick(3, 7); }

// The logarithm, plus a small `correction`.
Real natural_log(Decomposed x, Operand correction, int terms) {
  const Pair step = ln2(x.fraction);
  const Real small = fma(x.exponent, step.low, correction) - log_shortfall(x.fraction, terms);
  return fma(x.exponent, step.high, x.fraction + small);
}

// `factor` times log(1 + f).
Real scaled_log(Real f, long double factor, Operand correction) {
  const Pair scale = split_constant(f, factor);
  const Real small =
      fma(log_shortfall(f, log_terms(f)), -scale.high, fma(f, scale.low, correction));
  return fma(f, scale.high, small);
}

// `usual` where x is positive and finite, and else what every logarithm of x is. LLVM would turn
// one test for both into a test of x's class, which is slow in vectors.
Real or_log_limits(Real usual, Real x) {
  return select(x < 0, kNan, select(equal(x, 0), -kInfinity, select(x < kInfinity, usual, x)));
}

// log(1 + x) + doublings * log(2)
Real log1p_doubled(Real x, Operand doublings) {
  const Real sum = 1 + x;
  const Decomposed parts = decompose_normal(sum, -doublings.like(x));
  const Real lost = x - (sum - 1);
  return or_log_limits(natural_log(parts, lost / sum, log_terms(x)), sum);
}

// log(1 + near), or log(2 * size) where 1 no longer counts beside `size`.
Real inverse_hyperbolic(Real size, Real near) {
  const Flag far = size > std::ldexp(2.0L, size.fraction_bits());
  return log1p_doubled(select(far, size, near), select(far, size.constant(1), 0));
}

// To about 65 bits, for a positive, finite double.
Pair precise_log(Real x) {
  const auto [f, exponent] = decompose(x);
  const Pair divisor = exact_sum(x.constant(2), f);
  const Real inverse = 1 / divisor.high;
  const Real s = f * inverse;
  const Real s_low = fma(-s, divisor.low, fma(-s, divisor.high, f)) * inverse;

  const Pair square = exact_product(s, s);
  const Pair cube = exact_product(square.high, s);
  const Pair two_thirds = split_constant(x, 2.0 / 3, 0x1p-53L / 3);
  const Pair second = exact_product(cube.high, two_thirds.high);
  Real small = fma(fma(square.low, s, cube.low), two_thirds.high, second.low);
  small = fma(cube.high,
              fma(square.high, polynomial(square.high, kAtanhFarTail, 8), two_thirds.low), small);
  // The derivative of 2 atanh(s) is 2 / (1 - s^2).
  small = fma(s_low + s_low, fma(square.high, square.high + 1, 1), small);

  const Pair step = ln2(x);
  const Pair whole = exact_product(exponent, step.high);
  const Pair series = exact_sum(s + s, second.high);
  const Pair sum = exact_sum(whole.high, series.high);
  return exact_sum(sum.high, fma(exponent, step.low, whole.low) + sum.low + (series.low + small));
}

// Both come so close that a power which the type can hold is exact.
Real double_power(Real size, Real y) {
  const Pair logarithm = precise_log(size);
  const Pair product = exact_product(or_log_limits(logarithm.high, size), y);
  const Real low =
      select(abs(product.high) < -lowest_power(y), fma(logarithm.low, y, product.low), 0);
  return within_range(product.high, kLn2, [&](Real x) {
    const BinaryScale scale(x, kLog2E);
    const Pair step = ln2(x);
    const Real r = fma(scale.exponent(), -step.high, x);
    const Real r_low = fma(scale.exponent(), -step.low, low);
    const Pair first = exact_sum(x.constant(1), r);
    const Real rest = fma(r * r, polynomial(r, kExpTail, exp_terms(x) + 1), first.low);
    return (first.high + fma(r_low, first.high + rest, rest)) * scale.first_half() *
           scale.second_half();
  });
}

Real float_power(Real size, Real y) {
  constexpr long double kOutOfRange = 110;
  const Real wide = to_double(size);
  const Real logarithm = or_log_limits(natural_log(decompose_normal(wide), -0.0, 4), wide);
  const Real x = at_least(at_most(logarithm * to_double(y), kOutOfRange), -kOutOfRange);
  const Real n = fma(x, kLog2E, rounder(x)) - rounder(x);
  return to_float((1 + expm1_near_zero(fma(n, -kLn2, x), 6)) * power_of_two(n));
}

}  // namespace

Real exp(Real x) {
  return within_range(x, kLn2, [](Real held) { return halved_exp(held, 0); });
}

Real exp2(Real x) {
  return within_range(x, 1, [](Real held) {
    const BinaryScale scale(held, 1);
    const Real rest = held - scale.exponent();
    const Pair step = ln2(held);
    const Real r = fma(rest, step.high, rest * step.low);
    return scale.times_one_plus(expm1_near_zero(r, exp_terms(r)));
  });
}

Real expm1(Real x) {
  return copysign(bounded_expm1(at_least(at_most(x, (x.exponent_bias() + 2) * kLn2), -40)), x);
}

Real sinh(Real x) {
  const Real size = abs(x);
  const Real square = x * x;
  const Real near = fma(size * square, polynomial(square, kSinhTail, x.pick(4, 7)), size);
  const Real half = half_exp(size);
  return copysign(select(size < 1, near, half - 0.25 / half), x);
}

Real cosh(Real x) {
  const Real half = half_exp(abs(x));
  return half + 0.25 / half;
}

Real tanh(Real x) {
  const Real excess = bounded_expm1(2 * at_most(abs(x), 20));
  return copysign(excess / (excess + 2), x);
}

Real log(Real x) { return or_log_limits(natural_log(decompose(x), -0.0, log_terms(x)), x); }

Real fast_log(Real x) {
  const auto [f, exponent] = decompose(x);
  const Real s = f / (2 + f);
  const Real square = s * s;
  const Real shortfall_over_s = fma(-square, polynomial(square, kAtanhTail, log_terms(x)), f);
  return fma(-s, shortfall_over_s, fma(or_log_limits(exponent, x), kLn2, f));
}

Real log2(Real x) {
  const auto [fraction, exponent] = decompose(x);
  return or_log_limits(exponent + scaled_log(fraction, kLog2E, -0.0), x);
}

Real log10(Real x) {
  const auto [fraction, exponent] = decompose(x);
  const Pair step = split_constant(x, kLn2 * kLog10E);
  return or_log_limits(fma(exponent, step.high, scaled_log(fraction, kLog10E, exponent * step.low)),
                       x);
}

Real log1p(Real x) { return copysign(log1p_doubled(x, -0.0), x); }

Real asinh(Real x) {
  const Real size = abs(x);
  return copysign(inverse_hyperbolic(size, fma(size, size / (1 + sqrt(fma(x, x, 1))), size)), x);
}

Real acosh(Real x) {
  const Real excess = x - 1;
  const Real near = excess + sqrt(fma(excess, excess, excess + excess));
  return select(x < 1, kNan, inverse_hyperbolic(x, near));
}

Real atanh(Real x) {
  const Real size = abs(x);
  return copysign(0.5 * log1p_doubled((size + size) / (1 - size), -0.0), x);
}

Real pow(Real x, Real y) {
  if (y.is_constant(1)) return x;
  if (y.is_constant(2)) return x * x;
  if (y.is_constant(-1)) return 1 / x;
  if (y.is_constant(0.5)) return select(equal(x, -kInfinity), kInfinity, abs(sqrt(x)));

  const Real size = abs(x);
  Real power = x.is_float() ? float_power(size, y) : double_power(size, y);
  power = select(equal(size, 1) | equal(y, 0), 1, power);
  const Flag whole = equal(rint(y), y);
  const Flag even = equal(2 * rint(0.5 * y), y);
  power = select(whole & !even, copysign(power, x), power);
  const Real finite_base = select(size < kInfinity, x, 0);
  return select((finite_base < 0) & !whole, kNan, power);
}

// A polynomial gives half of the digits, and one step of Newton's method the rest.
Real cbrt(Real x) {
  const Real size = abs(x);
  const auto [fraction, exponent] = decompose(size);
  const Real third = fma(exponent, 1.0L / 3, rounder(x)) - rounder(x);
  const Real left_over = fma(third, -3, exponent);
  const long double root_of_two = std::cbrt(2.0L);
  const Real guess =
      polynomial(fraction, kCubeRoot, x.pick(5, 10)) *
      select(left_over > 0, root_of_two, select(left_over < 0, x.constant(1 / root_of_two), 1));
  const Pair square = exact_product(guess, guess);
  const Real cube = (1 + fraction) * power_of_two(left_over);
  const Real excess = fma(square.low, guess, fma(square.high, guess, -cube));
  const Real root = (guess - excess / (3 * square.high)) * power_of_two(third);
  return copysign(select(size < kInfinity, select(equal(x, 0), 0, root), size), x);
}

Real hypot(Real x, Real y) {
  const Flag swapped = abs(y) > abs(x);
  const Real larger = select(swapped, abs(y), abs(x));
  const Real smaller = select(swapped, abs(x), abs(y));
  // These keep the larger square a normal number.
  const long double edge = std::ldexp(1.0L, x.pick(50, 409));
  const long double step = std::ldexp(1.0L, x.pick(88, 716));
  const auto by_size = [&](long double if_large) {
    return select(larger > edge, if_large, select(larger < 1 / edge, x.constant(1 / if_large), 1));
  };
  const Real scale = by_size(1 / step);
  const Real a = larger * scale;
  const Real b = smaller * scale;
  return select(equal(larger, kInfinity) | equal(smaller, kInfinity), kInfinity,
                sqrt(fma(a, a, b * b)) * by_size(step));
}

}  // namespace kiln::compiler::math

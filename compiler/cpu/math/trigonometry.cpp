// The circular functions and their inverses.
#include <array>
#include <numbers>

#include "compiler/cpu/math/approximation.hpp"
#include "compiler/cpu/math/functions.hpp"

namespace kiln::compiler::math {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;

constexpr long double alternating(int n) { return n % 2 == 0 ? 1 : -1; }
long double sine_tail(int n) { return -alternating(n) / factorial((2 * n) + 3); }

// All are in x^2. A large angle's quotient can be off by a little, hence the margins.
// (sin(x) - x) / x^3, to an eighth and to a quarter of a turn
constexpr Series kSineTail{sine_tail, 0, 0.69L};
constexpr Series kWideSineTail{sine_tail, 0, 2.6L};
// (cos(x) - 1) / x^2
constexpr Series kCosineTail{[](int n) { return -alternating(n) / factorial((2 * n) + 2); }, 0,
                             0.69L};
// (atan(x) - x) / x^3
constexpr Series kAtanTail{[](int n) { return -alternating(n) / ((2 * n) + 3); }, 0, 0.25L};
// (asin(x) - x) / x^3
constexpr Series kAsinTail{[](int n) {
                             long double product = 1;
                             for (int i = 0; i <= n; ++i) product *= (i + 0.5L) / (i + 1);
                             return product / ((2 * n) + 3);
                           },
                           0, 0.25L};

// x * (1 + x^2 * tail(x^2))
Real odd_function(Real x, Real square, const Series& tail, int terms) {
  return fma(x * square, polynomial(square, tail, terms), x);
}

// x - n * quarters * pi / 2, with pi to three times the type's precision.
Real less_turns(Real x, Real n, int quarters) {
  using Parts = std::array<double, 3>;
  for (const double part :
       x.pick(Parts{0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50},
              Parts{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110})) {
    x = fma(n, -part * quarters, x);
  }
  return x;
}

// An angle's size, as a number of quarter turns and the sine and cosine of what is left.
struct Reduced {
  Bits quarters;
  Real sine;
  Real cosine;
  Flag too_large;  // For the rest to hold.
};

Reduced reduce(Real x) {
  const Real size = abs(x);
  const Real shifted = fma(size, 2 / kPi, rounder(x));
  const Real rest = less_turns(size, shifted - rounder(x), 1);
  const Real square = rest * rest;
  return {bits_of(shifted), odd_function(rest, square, kSineTail, x.pick(4, 7)),
          fma(square, polynomial(square, kCosineTail, x.pick(4, 7)), 1),
          size > x.pick(0x1p20, 0x1p45)};
}

Real times_sign(Real a, Real x) { return from_bits(bits_of(a) ^ bits_of(x) ^ bits_of(abs(x))); }

// The sine of `rest` plus some half turns.
Real fast_sine(Real rest, Bits half_turns) {
  const Real sine = odd_function(rest, at_most(rest * rest, 3), kWideSineTail, rest.pick(4, 8));
  return negate_if_odd(at_least(at_most(sine, 1), -1), half_turns);
}

// eighths * pi / 4 + angle
Real plus_eighth_turns(Real eighths, Real angle) {
  const Pair step = split_constant(angle, kPi / 4);
  return fma(eighths, step.high, fma(eighths, step.low, angle));
}

// asin(|x|) if that is `direct`, and else acos(|x|) / 2.
struct Arc {
  Flag direct;
  Real angle;
};

Arc arc_of(Real x) {
  const Real size = abs(x);
  const Flag direct = size < 0.5;
  const Real square = select(direct, x * x, fma(size, -0.5, 0.5));
  return {direct,
          odd_function(select(direct, size, sqrt(square)), square, kAsinTail, x.pick(6, 13))};
}

}  // namespace

Real sin(Real x) {
  const Reduced angle = reduce(x);
  const Real value = select(is_odd(angle.quarters), angle.cosine, angle.sine);
  return or_library(times_sign(negate_if_odd(value, angle.quarters >> 1), x), angle.too_large,
                    "sin", x);
}

Real cos(Real x) {
  const Reduced angle = reduce(x);
  const Real value = select(is_odd(angle.quarters), -angle.sine, angle.cosine);
  return or_library(negate_if_odd(value, angle.quarters >> 1), angle.too_large, "cos", x);
}

Real tan(Real x) {
  const Reduced angle = reduce(x);
  const Flag odd = is_odd(angle.quarters);
  const Real value = select(odd, -angle.cosine, angle.sine) / select(odd, angle.sine, angle.cosine);
  return or_library(times_sign(value, x), angle.too_large, "tan", x);
}

Real fast_sin(Real x) {
  const Real shifted = fma(x, 1 / kPi, rounder(x));
  return fast_sine(less_turns(x, shifted - rounder(x), 2), bits_of(shifted));
}

Real fast_cos(Real x) {
  const Real shifted = fma(x, 1 / kPi, 0.5) + rounder(x);
  return fast_sine(less_turns(x, (shifted - rounder(x)) - 0.5, 2), bits_of(shifted));
}

Real asin(Real x) {
  const auto [direct, angle] = arc_of(x);
  return copysign(select(direct, angle, plus_eighth_turns(x.constant(2), -2 * angle)), x);
}

Real acos(Real x) {
  const auto [direct, angle] = arc_of(x);
  const Real eighths = select(direct, 2, select(x < 0, x.constant(4), 0));
  return plus_eighth_turns(eighths, times_sign(select(direct, -angle, 2 * angle), x));
}

Real atan(Real x) { return atan2(x, x.constant(1)); }

// The angle is measured from the nearest axis or diagonal.
Real atan2(Real y, Real x) {
  const Flag steep = abs(y) > abs(x);
  const Real smaller = select(steep, abs(x), abs(y));
  const Real larger = select(steep, abs(y), abs(x));
  const Flag diagonal = (smaller + smaller > larger) | equal(smaller, kInfinity);
  const Real scale = select(larger > 1, x.constant(0.5), 1);  // The sum must not overflow.
  const Real ratio = select(diagonal, (smaller - larger) * scale, smaller) /
                     select(diagonal, fma(smaller, scale, larger * scale), larger);
  const Real slope = select(equal(smaller, larger), 0, ratio);

  Real angle = odd_function(slope, slope * slope, kAtanTail, x.pick(6, 13));
  Real eighths = select(diagonal, x.constant(1), 0);
  const auto mirror = [&](Flag where, int about) {
    angle = select(where, -angle, angle);
    eighths = select(where, (2 * about) - eighths, eighths);
  };
  mirror(steep, 1);
  mirror(is_sign_set(x), 2);
  return copysign(plus_eighth_turns(eighths, angle), y);
}

}  // namespace kiln::compiler::math

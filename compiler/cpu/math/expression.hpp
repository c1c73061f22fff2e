// Arithmetic that emits IR, so that a math function reads as its formula and needs no LLVM header.
#pragma once

#include <string_view>

namespace llvm {
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace kiln::compiler::math {

struct Expression {
  llvm::IRBuilderBase* builder;
  llvm::Value* value;
};

struct Flag : Expression {};

/// An unsigned integer as wide as the number that it came from. Its arithmetic wraps.
struct Bits : Expression {};

/// A float or a double. Each operation rounds once, and is never fused or reordered.
struct Real : Expression {
  bool is_float() const;
  /// The first for a float, and the second for a double.
  template <class T>
  T pick(T for_float, T for_double) const {
    return is_float() ? for_float : for_double;
  }
  int fraction_bits() const { return pick(23, 52); }
  int exponent_bias() const { return pick(127, 1023); }

  /// A constant of the same type.
  Real constant(long double number) const;
  /// Whether this is that very constant.
  bool is_constant(double number) const;
};

/// A Real, or a constant that takes the type of the other operands.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Real real) : real_(real) {}
  Operand(long double number) : number_(number) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_real() const { return real_.value != nullptr; }
  Real like(Real other) const { return is_real() ? real_ : other.constant(number_); }
  /// Of two operands, one of which must be a Real, that one.
  Real real_or(Operand other) const { return is_real() ? real_ : other.real_; }

 private:
  Real real_{};
  long double number_ = 0;
};

Real operator+(Operand a, Operand b);
Real operator-(Operand a, Operand b);
Real operator*(Operand a, Operand b);
Real operator/(Operand a, Operand b);
Real operator-(Real a);
Real fma(Real a, Operand b, Operand c);
Real abs(Real a);
Real sqrt(Real a);
Real rint(Real a);
Real copysign(Real size, Real sign);
Real select(Flag flag, Operand if_set, Operand if_clear);
Real to_double(Real a);
Real to_float(Real a);

/// All are false for a NaN.
Flag operator<(Real a, Operand b);
Flag operator>(Real a, Operand b);
Flag equal(Real a, Operand b);
Flag operator&(Flag a, Flag b);
Flag operator|(Flag a, Flag b);
Flag operator!(Flag a);

/// Both keep a NaN.
inline Real at_most(Real a, Operand limit) { return select(a > limit, limit, a); }
inline Real at_least(Real a, Operand limit) { return select(a < limit, limit, a); }

Bits bits_of(Real a);
Real from_bits(Bits a);
Bits operator+(Bits a, Bits b);
Bits operator-(Bits a, Bits b);
Bits operator^(Bits a, Bits b);
Bits operator<<(Bits a, int count);
Bits operator>>(Bits a, int count);
Bits low_bits(Bits a, int count);
Flag is_odd(Bits a);
Flag is_sign_set(Real a);
/// `a`, negated if the lowest bit of `count` is set.
Real negate_if_odd(Real a, Bits count);

/// `usual`, or where `rare` holds, what the C library's function of that name makes of `argument`.
Real or_library(Real usual, Flag rare, std::string_view name, Real argument);

}  // namespace kiln::compiler::math

#include "tests/standins/hip/float_instructions.hpp"

#include <llvm/ADT/APInt.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace standin::hip::isa {
namespace {

constexpr unsigned kTableBits = 1201;
constexpr unsigned kFractionBits = kTableBits + 64;
constexpr unsigned kWidth = 2 * kFractionBits + 2;

// atan(1/n) in fixed point.
llvm::APInt arctangent_of_inverse(std::uint64_t n) {
  llvm::APInt sum(kWidth, 0);
  llvm::APInt power = llvm::APInt::getOneBitSet(kWidth, kFractionBits).udiv(n);
  for (std::uint64_t k = 1; !power.isZero(); k += 2, power = power.udiv(n * n)) {
    sum += k % 4 == 1 ? power.udiv(k) : -power.udiv(k);
  }
  return sum;
}

// The first kTableBits of the fraction, with pi from Machin's formula.
llvm::APInt two_over_pi() {
  const llvm::APInt pi = arctangent_of_inverse(5) * 16 - arctangent_of_inverse(239) * 4;
  return llvm::APInt::getOneBitSet(kWidth, kFractionBits + kTableBits + 1)
      .udiv(pi)
      .trunc(kTableBits);
}

// The result stays below 1 even where the subtraction rounds up.
template <class T>
T fract(T x) {
  return std::min(x - std::floor(x), std::nextafter(T{1}, T{0}));
}

}  // namespace

double rcp(double x) { return 1 / x; }
double rsq(double x) { return 1 / std::sqrt(x); }
double sqrt(double x) { return std::sqrt(x); }
double exp2(double x) { return std::exp2(x); }
double log2(double x) { return std::log2(x); }
double fract_f32(double x) { return fract(static_cast<float>(x)); }
double fract_f64(double x) { return fract(x); }

double frexp_mant(double x) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}

std::int32_t frexp_exp(double x) {
  int exponent = 0;
  if (std::isfinite(x)) std::frexp(x, &exponent);
  return exponent;
}

double med3(double a, double b, double c) {
  if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return std::fmin(std::fmin(a, b), c);
  return std::clamp(c, std::min(a, b), std::max(a, b));
}

double trig_preop(double x, std::uint32_t segment) {
  static const auto* const table = new llvm::APInt(two_over_pi());
  const auto exponent = static_cast<int>(std::bit_cast<std::uint64_t>(x) >> 52 & 0x7ff);
  const int shift = static_cast<int>(segment % 32) * 53 + std::max(exponent - 1077, 0);
  const std::uint64_t bits =
      table->shl(std::min<unsigned>(shift, kTableBits)).lshr(kTableBits - 53).getZExtValue();
  return std::ldexp(static_cast<double>(bits), -53 - shift + (exponent >= 1968 ? 128 : 0));
}

}  // namespace standin::hip::isa

// Correctly rounded arithmetic for devices whose own is not. It is compiled into kernels, and on
// the host for its tests. Results come from integers, so flushing subnormals cannot change them.
#ifndef KILN_COMPILER_VULKAN_EXACT_ARITHMETIC_HPP
#define KILN_COMPILER_VULKAN_EXACT_ARITHMETIC_HPP

#include <cstdint>
#include <type_traits>

namespace kiln::exact {

__extension__ using Uint128 = unsigned __int128;

constexpr int leading_zeros(std::uint32_t bits) { return __builtin_clz(bits); }
constexpr int leading_zeros(std::uint64_t bits) { return __builtin_clzll(bits); }
constexpr int leading_zeros(Uint128 bits) {
  const auto high = static_cast<std::uint64_t>(bits >> 64U);
  return high != 0 ? leading_zeros(high) : 64 + leading_zeros(static_cast<std::uint64_t>(bits));
}

/// Shifts right, and sets the lowest bit if any that was set is lost.
template <class Bits>
constexpr Bits shift_sticky(Bits bits, int count) {
  constexpr int kMost = (8 * sizeof(Bits)) - 1;
  count = count < kMost ? count : kMost;
  const Bits kept = bits >> count;
  return kept | Bits{kept << count != bits};
}

/// The device's own operations, which may be off by several ULP, or for double as coarse as float.
struct DeviceEstimates {
  template <class T>
  static T quotient(T x, T y) {
    return x / y;
  }
  static float root(float x) { return __builtin_sqrtf(x); }
  static double root(double x) { return __builtin_sqrt(x); }
};

template <class T, class Estimates = DeviceEstimates>
class Arithmetic {
  static constexpr bool kSingle = sizeof(T) == 4;
  using Bits = std::conditional_t<kSingle, std::uint32_t, std::uint64_t>;
  using Signed = std::conditional_t<kSingle, std::int32_t, std::int64_t>;
  using Wide = std::conditional_t<kSingle, std::uint64_t, Uint128>;

  static constexpr int kWidth = 8 * sizeof(T);
  static constexpr int kDigits = kSingle ? 24 : 53;
  static constexpr int kBias = kSingle ? 127 : 1023;
  static constexpr int kNewtonSteps = kSingle ? 1 : 2;
  static constexpr Bits kSign = Bits{1} << (kWidth - 1);
  static constexpr Bits kLeadingOne = Bits{1} << (kDigits - 1);
  static constexpr Bits kInfinity = kSign - kLeadingOne;

 public:
  static T divide(T x, T y) {
    Parts top = unpack(x);
    const Parts bottom = unpack(y);
    if (top.digits < bottom.digits) top = {top.digits << 1U, top.exponent - 1};
    const T divisor = real(bottom.digits);
    T inverse = Estimates::quotient(T{1}, divisor);
    for (int step = 0; step < kNewtonSteps; ++step) inverse += inverse * (1 - (divisor * inverse));

    // The remainder is small, so its lowest word is all of it.
    const auto remainder = [&](Bits guess) {
      return static_cast<Signed>((top.digits << kDigits) - (guess * bottom.digits));
    };
    Bits quotient = whole(real(top.digits) * inverse * (2 * real(kLeadingOne)));
    quotient += whole(static_cast<T>(remainder(quotient)) * inverse);
    const Signed rest = remainder(quotient);
    quotient += Bits{rest >= static_cast<Signed>(bottom.digits)} - Bits{rest < 0};

    const T result =
        pack(sign_of(x) ^ sign_of(y), (quotient << 1U) | Bits{remainder(quotient) != 0},
             top.exponent - bottom.exponent - kDigits - 1);
    return is_ordinary(x) && is_ordinary(y) ? result : special_quotient(x, y);
  }

  static T root(T x) {
    const Parts parts = unpack(x);
    const int shift = kDigits + 1 + ((parts.exponent - kDigits - 1) & 1);
    const T square = real(parts.digits) * real(Bits{1} << shift);
    T inverse = Estimates::quotient(T{1}, Estimates::root(square));
    for (int step = 0; step < kNewtonSteps; ++step) {
      inverse += T{0.5} * inverse * (1 - (square * inverse * inverse));
    }

    const auto remainder = [&](Bits guess) {
      return static_cast<Signed>((parts.digits << shift) - (guess * guess));
    };
    Bits side = whole(square * inverse);
    side += whole(static_cast<T>(remainder(side)) * inverse * T{0.5});
    const Signed rest = remainder(side);
    side += Bits{rest > static_cast<Signed>(2 * side)} - Bits{rest < 0};

    const T result =
        pack(0, (side << 1U) | Bits{remainder(side) != 0}, ((parts.exponent - shift) / 2) - 1);
    if (bits_of(x) > kSign) return not_a_number();
    return is_ordinary(x) ? result : x;
  }

  /// x * y + z, rounded once.
  static T fused(T x, T y, T z) {
    // Each term gets two free bits above it, and several below.
    constexpr int kTop = (2 * kWidth) - 2;
    const Parts left = unpack(x);
    const Parts right = unpack(y);
    const Parts addend = unpack(z);
    const int product_exponent = left.exponent + right.exponent - (kTop - (2 * kDigits));
    const int addend_exponent =
        size_of(z) == 0 ? product_exponent : addend.exponent - (kTop - kDigits);
    const int exponent = product_exponent > addend_exponent ? product_exponent : addend_exponent;
    const Wide product = shift_sticky(Wide{left.digits} * right.digits << (kTop - (2 * kDigits)),
                                      exponent - product_exponent);
    const Wide term =
        shift_sticky(Wide{addend.digits} << (kTop - kDigits), exponent - addend_exponent);

    const Bits product_sign = sign_of(x) ^ sign_of(y);
    const Wide difference = product > term ? product - term : term - product;
    const Wide sum = product_sign == sign_of(z) ? product + term : difference;
    const int zeros = leading_zeros(sum | 1U);
    constexpr int kDropped = (2 * kWidth) - kDigits - 2;
    const T result =
        pack(product > term ? product_sign : sign_of(z),
             static_cast<Bits>(shift_sticky(sum << zeros, kDropped)), exponent - zeros + kDropped);

    if (is_ordinary(x) && is_ordinary(y) && size_of(z) < kInfinity) return sum == 0 ? 0 : result;
    const T special_product = as_unit(x) * as_unit(y);
    return size_of(special_product) == 0 && is_ordinary(z) ? z : special_product + z;
  }

  /// x * y + z from its exact parts, in floats alone. It is cheaper than fused(), and as good but
  /// for a rare last bit, and for products near the subnormals.
  static T nearly_fused(T x, T y, T z) {
    const T product = x * y;
    const T sum = product + z;
    const T z_part = sum - product;
    const T error = ((product - (sum - z_part)) + (z - z_part)) + product_error(x, y);
    return is_ordinary(error) ? sum + error : sum;
  }

 private:
  /// digits * 2^exponent. Unless the number is zero, `digits` has exactly kDigits bits.
  struct Parts {
    Bits digits;
    int exponent;
  };

  static Bits bits_of(T x) { return __builtin_bit_cast(Bits, x); }
  static T from_bits(Bits bits) { return __builtin_bit_cast(T, bits); }
  static Bits sign_of(T x) { return bits_of(x) & kSign; }
  static Bits size_of(T x) { return bits_of(x) & ~kSign; }
  static T not_a_number() { return from_bits(kInfinity | (kLeadingOne >> 1U)); }
  /// Finite, and not zero.
  static bool is_ordinary(T x) { return size_of(x) - 1 < kInfinity - 1; }
  static T as_unit(T x) { return is_ordinary(x) ? from_bits(bits_of(1) | sign_of(x)) : x; }

  static T real(Bits bits) { return static_cast<T>(static_cast<Signed>(bits | Bits{bits == 0})); }
  /// Rounds down. Only special values, whose results are dropped, can lead far out of range.
  static Bits whole(T x) {
    constexpr auto kFar = static_cast<T>(kSign >> 2U);
    x = x > -kFar && x < kFar ? x : 0;
    const auto truncated = static_cast<Signed>(x);
    return static_cast<Bits>(truncated) - Bits{static_cast<T>(truncated) > x};
  }

  static T upper_half(T x) {
    constexpr Bits kStep = Bits{1} << ((kDigits + 1) / 2);
    return from_bits((bits_of(x) + (kStep / 2)) & ~(kStep - 1));
  }

  /// What rounding takes from x * y. Large operands are halved, since their upper halves round up.
  static T product_error(T x, T y) {
    const auto is_large = [](T value) {
      return size_of(value) > (kInfinity / 4 * 3) - kLeadingOne;
    };
    const T undo = (is_large(x) ? T{2} : T{1}) * (is_large(y) ? T{2} : T{1});
    x = is_large(x) ? x * T{0.5} : x;
    y = is_large(y) ? y * T{0.5} : y;
    const T x_high = upper_half(x);
    const T y_high = upper_half(y);
    const T x_low = x - x_high;
    const T y_low = y - y_high;
    return undo *
           (((x_high * y_high) - (x * y) + (x_high * y_low) + (x_low * y_high)) + (x_low * y_low));
  }

  static Parts unpack(T x) {
    const Bits size = size_of(x);
    const int zeros = leading_zeros(size | 1U) - (kWidth - kDigits);
    const int shift = zeros > 0 ? zeros : 0;
    const Bits normal = size << shift;
    return {size == 0 ? 0 : (normal & (kLeadingOne - 1)) | kLeadingOne,
            static_cast<int>(normal >> (kDigits - 1)) - shift - kBias - (kDigits - 1)};
  }

  /// `digits` has kDigits bits, then one that is worth half of the last, then a sticky one.
  static T pack(Bits sign, Bits digits, int exponent) {
    const int field = exponent + kDigits + 1 + kBias;
    digits = shift_sticky(digits, field < 1 ? 1 - field : 0);
    Bits size = (static_cast<Bits>(field < 1 ? 0 : field - 1) << (kDigits - 1)) + (digits >> 2U);
    size += Bits{(digits & 3U) + (size & 1U) > 2};
    return from_bits(sign | (field > 2 * kBias ? kInfinity : size));
  }

  static T special_quotient(T x, T y) {
    if (size_of(x) > kInfinity || size_of(y) > kInfinity || size_of(x) == size_of(y))
      return not_a_number();
    return from_bits((sign_of(x) ^ sign_of(y)) | (size_of(x) > size_of(y) ? kInfinity : 0));
  }
};

}  // namespace kiln::exact

#endif

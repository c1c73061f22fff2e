#include "backends/cpu/accumulation.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace kiln::cpu {
namespace {

// Each operation has an identity, which changes no number's bits.
template <class T>
struct Add {
  static constexpr T kIdentity = -T{};  // Adding +0 would turn -0 into +0.
  static T apply(T a, T b) { return a + b; }
};

template <class T, bool kLeast>
struct Extreme {
  using Limits = std::numeric_limits<T>;
  static constexpr T kIdentity = Limits::has_quiet_NaN ? Limits::quiet_NaN()
                                 : kLeast              ? Limits::max()
                                                       : Limits::lowest();
  static T apply(T a, T b) { return (kLeast ? b < a : b > a) || std::isnan(a) ? b : a; }
};

template <class T>
struct And {
  static constexpr T kIdentity = ~T{};
  static T apply(T a, T b) { return a & b; }
};

template <class T>
struct Or {
  static constexpr T kIdentity = 0;
  static T apply(T a, T b) { return a | b; }
};

template <class T>
struct Xor {
  static constexpr T kIdentity = 0;
  static T apply(T a, T b) { return a ^ b; }
};

template <class Operation>
class Lines {
  using T = std::remove_const_t<decltype(Operation::kIdentity)>;
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr std::size_t kNumbers = kLineBytes / sizeof(T);

  static bool is_touched(T number) {
    return std::bit_cast<Bits>(number) != std::bit_cast<Bits>(Operation::kIdentity);
  }

  static Bits count_touched(const T* line) {
    Bits count = 0;
    for (std::size_t i = 0; i < kNumbers; ++i) count += is_touched(line[i]) ? 1 : 0;
    return count;
  }

  static void merge_all(T* __restrict into, const T* __restrict from) {
    for (std::size_t i = 0; i < kNumbers; ++i) into[i] = Operation::apply(into[i], from[i]);
  }

  // Which numbers were touched is too random to branch on.
  template <class Visit>
  static void for_touched(const T* line, Visit visit) {
    std::uint32_t touched = 0;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kNumbers; ++i) touched |= std::uint32_t{is_touched(line[i])} << i;
    for (; touched != 0; touched &= touched - 1) visit(std::countr_zero(touched));
  }

 public:
  static void clear(std::byte* copy, std::size_t lines) {
    std::array<T, kNumbers> cleared{};
    cleared.fill(Operation::kIdentity);
    for (std::size_t line = 0; line < lines; ++line) {
      std::memcpy(copy + (line * kLineBytes), cleared.data(), kLineBytes);
    }
  }

  static void merge(std::byte* into_bytes, const std::byte* from_bytes, std::size_t lines) {
    auto* into = reinterpret_cast<T*>(into_bytes);
    const auto* from = reinterpret_cast<const T*>(from_bytes);
    for (; lines != 0; --lines, into += kNumbers, from += kNumbers) {
      const Bits touched = count_touched(from);
      if (touched == 0) continue;
      if (touched == kNumbers) {
        merge_all(into, from);
      } else {
        for_touched(from, [&](int i) { into[i] = Operation::apply(into[i], from[i]); });
      }
    }
  }
};

template <class Operation>
constexpr Accumulator kAccumulator{Lines<Operation>::clear, Lines<Operation>::merge};

template <class Unsigned, class Float>
Accumulator of_width(device_abi::Accumulation accumulation) {
  using Signed = std::make_signed_t<Unsigned>;
  using enum device_abi::Accumulation;
  // clang-format off
  switch (accumulation) {
    case add:          return kAccumulator<Add<Unsigned>>;
    case signed_min:   return kAccumulator<Extreme<Signed, true>>;
    case signed_max:   return kAccumulator<Extreme<Signed, false>>;
    case unsigned_min: return kAccumulator<Extreme<Unsigned, true>>;
    case unsigned_max: return kAccumulator<Extreme<Unsigned, false>>;
    case bit_and:      return kAccumulator<And<Unsigned>>;
    case bit_or:       return kAccumulator<Or<Unsigned>>;
    case bit_xor:      return kAccumulator<Xor<Unsigned>>;
    case float_add:    return kAccumulator<Add<Float>>;
    case float_min:    return kAccumulator<Extreme<Float, true>>;
    case float_max:    return kAccumulator<Extreme<Float, false>>;
  }
  // clang-format on
  return {};
}

}  // namespace

Accumulator accumulator_for(const device_abi::AccumulatedView& view) {
  return view.number_bytes == 4 ? of_width<std::uint32_t, float>(view.accumulation)
                                : of_width<std::uint64_t, double>(view.accumulation);
}

}  // namespace kiln::cpu

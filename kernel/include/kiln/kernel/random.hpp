// Counter-based random numbers: a draw depends only on where it stands, never on the device, the
// threads or the order of work items.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace kiln {

/// A counter that philox() takes, or the random words that it gives.
struct PhiloxWords {
  std::uint32_t v[4];
};

/// Philox 4x32-10, from Salmon, Moraes, Dror and Shaw (2011). The key's low half is its first word.
constexpr PhiloxWords philox(PhiloxWords counter, std::uint64_t key) {
  auto key0 = static_cast<std::uint32_t>(key);
  auto key1 = static_cast<std::uint32_t>(key >> 32U);
  for (int pass = 0; pass < 10; ++pass) {
    const std::uint64_t first = std::uint64_t{0xD2511F53U} * counter.v[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57U} * counter.v[2];
    counter = {{static_cast<std::uint32_t>(second >> 32U) ^ counter.v[1] ^ key0,
                static_cast<std::uint32_t>(second),
                static_cast<std::uint32_t>(first >> 32U) ^ counter.v[3] ^ key1,
                static_cast<std::uint32_t>(first)}};
    key0 += 0x9E3779B9U;
    key1 += 0xBB67AE85U;
  }
  return counter;
}

/// One sequence of 2^34 words. All draws but normal() have the same bits on every device.
class Random {
 public:
  /// Each (seed, stream, step) is an independent sequence. The stream is usually the work item.
  constexpr Random(std::uint64_t seed, std::uint64_t stream, std::uint32_t step = 0)
      : seed_(seed),
        counter_{{0, step, static_cast<std::uint32_t>(stream),
                  static_cast<std::uint32_t>(stream >> 32U)}} {}

  constexpr std::uint32_t next_uint32() {
    if (unused_ == 0) {
      words_ = philox(counter_, seed_);
      ++counter_.v[0];
      unused_ = 4;
    }
    // Shifting, unlike indexing, keeps the words in registers.
    const std::uint32_t word = words_.v[0];
    words_ = {{words_.v[1], words_.v[2], words_.v[3], 0}};
    --unused_;
    return word;
  }

  /// Two words, the low one first.
  constexpr std::uint64_t next_uint64() {
    const std::uint64_t low = next_uint32();
    return low | (std::uint64_t{next_uint32()} << 32U);
  }

  /// An integer in [0, bound), without bias. A bound of 0 gives 0.
  constexpr std::uint32_t below(std::uint32_t bound) {
    for (;;) {
      const std::uint64_t scaled = std::uint64_t{next_uint32()} * bound;
      const auto fraction = static_cast<std::uint32_t>(scaled);
      if (fraction >= bound || fraction >= (0U - bound) % bound)
        return static_cast<std::uint32_t>(scaled >> 32U);
    }
  }

  /// A number in [0, 1): a multiple of 2^-24 for float, and of 2^-53 for double.
  template <class T = float>
  constexpr T uniform() {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
    if constexpr (std::is_same_v<T, float>) {
      return static_cast<T>(static_cast<std::int32_t>(next_uint32() >> 8U)) * 0x1p-24F;
    } else {
      return static_cast<T>(static_cast<std::int64_t>(next_uint64() >> 11U)) * 0x1p-53;
    }
  }

  /// A standard normal number, by the Box-Muller transform of two uniform ones. Its last bits
  /// follow the device's log and cos.
  template <class T = float>
  T normal() {
    const T radius = std::sqrt(-2 * std::log(1 - uniform<T>()));
    return radius * std::cos(static_cast<T>(6.283185307179586) * uniform<T>());
  }

 private:
  std::uint64_t seed_;
  PhiloxWords counter_;
  PhiloxWords words_ = {};
  int unused_ = 0;
};

}  // namespace kiln

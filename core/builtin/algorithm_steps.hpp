// What scan, sort and compaction do alike on every device.
#pragma once

#include <cstdint>
#include <kiln/kernel.hpp>

#include "algorithm_layout.hpp"

namespace kiln::algorithms {

using Count = std::uint32_t;

/// The sum of no numbers, which leaves -0 as it is.
template <class T>
inline constexpr T kNothing = -T{0};

/// The digit that starts at bit `shift` of an unsigned number that orders as the key does.
template <class Bits>
Count digit_of(Bits key, KeyKind kind, int shift) {
  constexpr Bits kSign = Bits{1} << ((8 * sizeof(Bits)) - 1);
  constexpr auto kInfinity = static_cast<Bits>(sizeof(Bits) == 4 ? 0x7f800000 : 0x7ff0000000000000);
  if (kind == KeyKind::floating) {
    const Bits size = key & ~kSign;
    const Bits ordered = key == size ? kSign + size : kSign - size;
    key = size > kInfinity ? ~Bits{0} : ordered;
  } else {
    key ^= kind == KeyKind::signed_int ? kSign : 0;
  }
  return static_cast<Count>(key >> shift) % kDigits;
}

template <class Word>
KILN_KERNEL void gather(Index<1> i, View<Word, 2> out, View<const Word, 2> in,
                        View<const Count> positions) {
  for (std::int64_t word = 0; word < in.extent(1); ++word) out(i, word) = in(positions[i], word);
}

template <class Word>
KILN_KERNEL void mark_kept(Index<1> i, View<Count> kept, View<const Word> mask) {
  kept[i] = mask[i] != 0 ? 1 : 0;
}

/// `kept` counts the kept elements up to and including each.
template <class Word>
KILN_KERNEL void move_kept(Index<1> i, View<Word, 2> out, View<const Word, 2> in,
                           View<const Count> kept) {
  const Count before = i == 0 ? 0 : kept[i - 1];
  if (kept[i] == before) return;
  for (std::int64_t word = 0; word < in.extent(1); ++word) out(before, word) = in(i, word);
}

#define KILN_MOVE_WORD(Word)                                                             \
  template void gather(Index<1>, View<Word, 2>, View<const Word, 2>, View<const Count>); \
  template void move_kept(Index<1>, View<Word, 2>, View<const Word, 2>, View<const Count>)
KILN_MOVE_WORD(std::uint8_t);
KILN_MOVE_WORD(std::uint32_t);

template void mark_kept(Index<1>, View<Count>, View<const std::uint8_t>);
template void mark_kept(Index<1>, View<Count>, View<const std::uint16_t>);
template void mark_kept(Index<1>, View<Count>, View<const std::uint32_t>);
template void mark_kept(Index<1>, View<Count>, View<const std::uint64_t>);

}  // namespace kiln::algorithms

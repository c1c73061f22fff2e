// Scan and sort for a GPU: a group works through a part of the elements, tile by tile. Groups learn
// of each other only from one launch to the next.
#pragma once

#include <algorithm>

#include "algorithm_steps.hpp"

namespace kiln::algorithms::grouped {

using Items = Group<kGroupItems>;

template <class T>
KILN_KERNEL void sum_parts(Items g, View<T> sums, View<const T> in, std::int64_t length) {
  const std::int64_t end = std::min((g.id() + 1) * length, in.size());
  T own = kNothing<T>;
  for (std::int64_t i = (g.id() * length) + g.number(); i < end; i += kGroupItems) own += in[i];
  const T total = g.sum(own);
  if (g.number() == 0) sums[g.id()] = total;
}

template <class T>
KILN_KERNEL void scan_parts(Items g, View<T> out, View<const T> in, View<const T> sums,
                            std::int64_t length, bool inclusive, Shared<T, kTileElements> tile) {
  T earlier = kNothing<T>;
  for (std::int64_t part = g.number(); part < g.id(); part += kGroupItems) earlier += sums[part];
  T start = g.sum(earlier) + (inclusive ? kNothing<T> : 0);

  const std::int64_t end = std::min((g.id() + 1) * length, in.size());
  for (std::int64_t first = g.id() * length; first < end; first += kTileElements) {
    const auto count = static_cast<int>(std::min<std::int64_t>(end - first, kTileElements));
    for (int step = 0; step < kItemElements; ++step) {
      const int at = (step * kGroupItems) + g.number();
      tile[at] = at < count ? in[first + at] : kNothing<T>;
    }
    g.barrier();
    T* own = &tile[g.number() * kItemElements];
    T sum = kNothing<T>;
    for (int step = 0; step < kItemElements; ++step) sum += own[step];
    // Unlike Group::exclusive_scan(), it keeps a sum of -0.
    const auto sums_of_items = kernel_detail::combine_in_group<device_abi::Combination::sum>(sum);
    sum = start + sums_of_items.before;
    for (int step = 0; step < kItemElements; ++step) {
      const T next = sum + own[step];
      own[step] = inclusive ? next : sum;
      sum = next;
    }
    start += sums_of_items.total;
    g.barrier();
    for (int step = 0; step < kItemElements; ++step) {
      const int at = (step * kGroupItems) + g.number();
      if (at < count) out[first + at] = tile[at];
    }
  }
}

/// `counts` has a row for each digit, and a column for each part.
template <class Bits>
KILN_KERNEL void count_digits(Items g, View<Count, 2> counts, View<const Bits> keys,
                              std::int64_t length, KeyKind kind, int shift,
                              Shared<Count, kDigits> own) {
  for (int digit = g.number(); digit < kDigits; digit += kGroupItems) own[digit] = 0;
  g.barrier();
  const std::int64_t end = std::min((g.id() + 1) * length, keys.size());
  for (std::int64_t i = (g.id() * length) + g.number(); i < end; i += kGroupItems) {
    atomic_add(own[digit_of(keys[i], kind, shift)], 1);
  }
  g.barrier();
  for (int digit = g.number(); digit < kDigits; digit += kGroupItems) {
    counts(digit, g.id()) = own[digit];
  }
}

/// An entry of a tile has a key's digit above these bits, and its place in the tile in them.
inline constexpr int kPlaceBits = 16;
inline constexpr Count kPlaces = 1U << kPlaceBits;

/// Moves the entries to `to`, in the order of their two bits from `shift` on. One scan serves all
/// four values of those, with 16 bits of a word for each.
inline void split(const Items& g, Count* to, const Count* from, int shift) {
  const Count* own = from + (g.number() * kItemElements);
  const auto field_of = [&](Count entry) { return ((entry >> shift) % 4) * kPlaceBits; };
  std::uint64_t counts = 0;
  for (int step = 0; step < kItemElements; ++step)
    counts += std::uint64_t{1} << field_of(own[step]);
  std::uint64_t totals = 0;
  std::uint64_t places = g.exclusive_scan(counts, totals);
  places += (totals << kPlaceBits) + (totals << (2 * kPlaceBits)) + (totals << (3 * kPlaceBits));
  for (int step = 0; step < kItemElements; ++step) {
    to[(places >> field_of(own[step])) % kPlaces] = own[step];
    places += std::uint64_t{1} << field_of(own[step]);
  }
  g.barrier();
}

/// `starts` is the scan of `counts`. A tile is sorted first, so that neighbours store to
/// neighbours.
template <class Bits>
KILN_KERNEL void move_by_digit(Items g, View<Bits> keys_out, View<Count> values_out,
                               View<const Bits> keys, View<const Count> values,
                               View<const Count, 2> starts, std::int64_t length, KeyKind kind,
                               int shift, Payload payload, Shared<Count, 2, kTileElements> tiles,
                               Shared<Count, kDigits> places) {
  for (int digit = g.number(); digit < kDigits; digit += kGroupItems) {
    places[digit] = starts(digit, g.id());
  }
  const auto digit_at = [&](int at) { return tiles(0, at) >> kPlaceBits; };
  const std::int64_t end = std::min((g.id() + 1) * length, keys.size());
  for (std::int64_t first = g.id() * length; first < end; first += kTileElements) {
    const auto count = static_cast<int>(std::min<std::int64_t>(end - first, kTileElements));
    for (int at = g.number(); at < kTileElements; at += kGroupItems) {
      const Count digit = at < count ? digit_of(keys[first + at], kind, shift) : kDigits - 1;
      tiles(0, at) = (digit << kPlaceBits) + at;
    }
    g.barrier();
#pragma clang loop unroll(disable)
    for (int round = 0; round < kDigitBits / 2; ++round) {
      split(g, &tiles(1 - (round % 2), 0), &tiles(round % 2, 0), kPlaceBits + (2 * round));
    }

    // While the tile is stored, a digit's place counts from the tile's start, not from its own.
    for (int at = g.number(); at < count; at += kGroupItems) {
      if (at == 0 || digit_at(at - 1) != digit_at(at)) places[digit_at(at)] -= at;
    }
    g.barrier();
    for (int at = g.number(); at < count; at += kGroupItems) {
      const Count place = places[digit_at(at)] + at;
      const std::int64_t source = first + (tiles(0, at) % kPlaces);
      keys_out[place] = keys[source];
      if (payload == Payload::none) continue;
      values_out[place] = payload == Payload::values ? values[source] : static_cast<Count>(source);
    }
    g.barrier();
    for (int at = g.number(); at < count; at += kGroupItems) {
      if (at == count - 1 || digit_at(at + 1) != digit_at(at)) places[digit_at(at)] += at + 1;
    }
    g.barrier();
  }
}

#define KILN_GROUPED_SCAN(T)                                                                 \
  template void sum_parts(Items, View<T>, View<const T>, std::int64_t);                      \
  template void scan_parts(Items, View<T>, View<const T>, View<const T>, std::int64_t, bool, \
                           Shared<T, kTileElements>)
KILN_GROUPED_SCAN(std::uint32_t);
KILN_GROUPED_SCAN(std::uint64_t);
KILN_GROUPED_SCAN(float);
KILN_GROUPED_SCAN(double);

#define KILN_GROUPED_SORT(Bits)                                                                    \
  template void count_digits(Items, View<Count, 2>, View<const Bits>, std::int64_t, KeyKind, int,  \
                             Shared<Count, kDigits>);                                              \
  template void move_by_digit(Items, View<Bits>, View<Count>, View<const Bits>, View<const Count>, \
                              View<const Count, 2>, std::int64_t, KeyKind, int, Payload,           \
                              Shared<Count, 2, kTileElements>, Shared<Count, kDigits>)
KILN_GROUPED_SORT(std::uint32_t);
KILN_GROUPED_SORT(std::uint64_t);

}  // namespace kiln::algorithms::grouped

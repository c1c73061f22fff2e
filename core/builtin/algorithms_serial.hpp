// Scan and sort for a device with few threads: an item works through a long part of the elements.
#pragma once

#include <algorithm>

#include "algorithm_steps.hpp"

namespace kiln::algorithms::serial {

/// Works on a cache line at a time, as two vectors. Only Kiln's own kernels may have those.
template <class T>
class LineScanner {
 public:
  static constexpr int kLanes = 32 / sizeof(T);
  static constexpr int kLineElements = 2 * kLanes;

  /// Adds a line to the numbers whose total() is wanted.
  void add(const T* line) {
    __builtin_prefetch(line + kAheadElements);
    added_ += load(line) + load(line + kLanes);
  }
  T total() const { return running_totals(added_)[kLanes - 1]; }

  /// `sum` has the sum so far in every lane. With `Streams`, `out` is aligned to a line.
  template <bool Streams, class Sums>
  static void scan(Sums& sum, T* out, const T* in, bool inclusive) {
    for (int first = 0; first < kLineElements; first += kLanes) {
      const Vector totals = running_totals(load(in + first));
      const Vector result = sum + (inclusive ? totals : moved_up(totals));
      if constexpr (Streams) {
        __builtin_nontemporal_store(result, reinterpret_cast<Vector*>(out + first));
      } else {
        *reinterpret_cast<Unaligned*>(out + first) = result;
      }
      sum += totals[kLanes - 1];
    }
  }

  using Vector = T __attribute__((ext_vector_type(kLanes)));

 private:
  using Unaligned __attribute__((aligned(sizeof(T)))) = Vector;
  static constexpr int kAheadElements = 2048 / sizeof(T);

  static Vector load(const T* from) { return *reinterpret_cast<const Unaligned*>(from); }

  template <int... Lanes>
  static Vector pick(Vector from) {
    return __builtin_shufflevector(from, Vector(kNothing<T>), (Lanes < 0 ? kLanes : Lanes)...);
  }

  static Vector moved_up(Vector x) {
    if constexpr (kLanes == 8) {
      return pick<-1, 0, 1, 2, 3, 4, 5, 6>(x);
    } else {
      return pick<-1, 0, 1, 2>(x);
    }
  }

  // Only the last step crosses between the halves, which is slow.
  static Vector running_totals(Vector x) {
    if constexpr (kLanes == 8) {
      x += pick<-1, 0, 1, 2, -1, 4, 5, 6>(x);
      x += pick<-1, -1, 0, 1, -1, -1, 4, 5>(x);
      return x + pick<-1, -1, -1, -1, 3, 3, 3, 3>(x);
    } else {
      x += pick<-1, 0, -1, 2>(x);
      return x + pick<-1, -1, 1, 1>(x);
    }
  }

  Vector added_ = kNothing<T>;
};

/// Scans `count` elements from `start` on. Meanwhile it sums the whole lines among as many at
/// `ahead`, and returns that.
template <bool Streams, class T>
T scan_and_sum(T start, T* out, const T* in, const T* ahead, std::int64_t count, bool inclusive) {
  using Scanner = LineScanner<T>;
  Scanner scanner;
  typename Scanner::Vector sums = start;
  std::int64_t i = 0;
  for (; i + Scanner::kLineElements <= count; i += Scanner::kLineElements) {
    scanner.add(ahead + i);
    Scanner::template scan<Streams>(sums, out + i, in + i, inclusive);
  }
  for (T sum = sums[0]; i < count; ++i) {
    const T next = sum + in[i];
    out[i] = inclusive ? next : sum;
    sum = next;
  }
  return scanner.total();
}

/// One round of a scan: it scans the `batch` parts that the last round summed, which its thread
/// still has in its cache, and sums the next ones. The first round's parts have negative numbers.
/// `starts` gets the sum before each round's first part.
template <class T>
KILN_KERNEL void scan_parts(Index<1> part, View<T> out, View<const T> in, View<T> sums,
                            View<T> starts, std::int64_t length, std::int64_t batch, bool inclusive,
                            bool streams) {
  const std::int64_t first = part * length;
  const bool sums_next = in.size() > first + ((batch + 1) * length);  // None needs the last sum.
  const T* ahead = in.data() + (sums_next ? first + (batch * length) : 0);
  if (part < 0) {
    if (!sums_next) return;
    LineScanner<T> scanner;
    for (std::int64_t i = 0; i < length; i += scanner.kLineElements) scanner.add(ahead + i);
    sums[part + batch] = scanner.total();
    return;
  }

  T start = inclusive ? kNothing<T> : 0;
  if (part >= batch) start = starts[part / batch];
  for (std::int64_t before = part / batch * batch; before < part; ++before) start += sums[before];
  if (part % batch == batch - 1 && in.size() > first + length) {
    starts[(part / batch) + 1] = start + sums[part];
  }
  const T* own = in.data() + first;
  const std::int64_t count = std::min(in.size() - first, length);
  if (!sums_next) ahead = own;
  const T total = streams ? scan_and_sum<true>(start, &out[first], own, ahead, count, inclusive)
                          : scan_and_sum<false>(start, &out[first], own, ahead, count, inclusive);
  if (sums_next) sums[part + batch] = total;
}

/// `counts` has a row for each digit, and a column for each part.
template <class Bits>
KILN_KERNEL void count_digits(Index<1> part, View<Count, 2> counts, View<const Bits> keys,
                              std::int64_t length, KeyKind kind, int shift) {
  Count own[2][kDigits] = {};  // Two, so that equal digits in a row wait less for each other.
  const std::int64_t end = std::min((part + 1) * length, keys.size());
  std::int64_t i = part * length;
  for (; i + 2 <= end; i += 2) {
    ++own[0][digit_of(keys[i], kind, shift)];
    ++own[1][digit_of(keys[i + 1], kind, shift)];
  }
  if (i < end) ++own[0][digit_of(keys[i], kind, shift)];
  for (int digit = 0; digit < kDigits; ++digit) counts(digit, part) = own[0][digit] + own[1][digit];
}

/// `starts` is the scan of `counts`.
template <class Bits>
KILN_KERNEL void move_by_digit(Index<1> part, View<Bits> keys_out, View<Count> values_out,
                               View<const Bits> keys, View<const Count> values,
                               View<const Count, 2> starts, std::int64_t length, KeyKind kind,
                               int shift, Payload payload) {
  Count places[kDigits];
  for (int digit = 0; digit < kDigits; ++digit) places[digit] = starts(digit, part);
  const std::int64_t end = std::min((part + 1) * length, keys.size());
  for (std::int64_t i = part * length; i < end; ++i) {
    const Count place = places[digit_of(keys[i], kind, shift)]++;
    keys_out[place] = keys[i];
    if (payload == Payload::none) continue;
    values_out[place] = payload == Payload::values ? values[i] : static_cast<Count>(i);
  }
}

#define KILN_SERIAL_SCAN(T)                                                                  \
  template void scan_parts(Index<1>, View<T>, View<const T>, View<T>, View<T>, std::int64_t, \
                           std::int64_t, bool, bool)
KILN_SERIAL_SCAN(std::uint32_t);
KILN_SERIAL_SCAN(std::uint64_t);
KILN_SERIAL_SCAN(float);
KILN_SERIAL_SCAN(double);

#define KILN_SERIAL_SORT(Bits)                                                                     \
  template void count_digits(Index<1>, View<Count, 2>, View<const Bits>, std::int64_t, KeyKind,    \
                             int);                                                                 \
  template void move_by_digit(Index<1>, View<Bits>, View<Count>, View<const Bits>,                 \
                              View<const Count>, View<const Count, 2>, std::int64_t, KeyKind, int, \
                              Payload)
KILN_SERIAL_SORT(std::uint32_t);
KILN_SERIAL_SORT(std::uint64_t);

}  // namespace kiln::algorithms::serial

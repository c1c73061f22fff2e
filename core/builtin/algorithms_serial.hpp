// Scan and sort for a device with few threads: an item works through a long part of the elements.
#pragma once

#include <algorithm>

#include "algorithm_steps.hpp"

namespace kiln::algorithms::serial {

template <class T>
T sum_of(const T* values, std::int64_t count) {
#pragma clang fp reassociate(on)
  T total = kNothing<T>;
  for (std::int64_t i = 0; i < count; ++i) total += values[i];
  return total;
}

/// Returns `sum` plus all the values. Only one addition in four waits for the ones before.
template <class T>
T scan_from(T sum, T* out, const T* in, std::int64_t count, bool inclusive) {
  std::int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const T one = in[i];
    const T two = one + in[i + 1];
    const T three = two + in[i + 2];
    const T four = two + (in[i + 2] + in[i + 3]);
    out[i] = inclusive ? sum + one : sum;
    out[i + 1] = sum + (inclusive ? two : one);
    out[i + 2] = sum + (inclusive ? three : two);
    out[i + 3] = sum + (inclusive ? four : three);
    sum += four;
  }
  for (; i < count; ++i) {
    const T next = sum + in[i];
    out[i] = inclusive ? next : sum;
    sum = next;
  }
  return sum;
}

/// One round of a scan: it scans the `batch` parts that the last round summed, which its thread
/// still has in its cache, and sums the next ones. The first round's parts have negative numbers.
/// `starts` gets the sum before each round's first part.
template <class T>
KILN_KERNEL void scan_parts(Index<1> part, View<T> out, View<const T> in, View<T> sums,
                            View<T> starts, std::int64_t length, std::int64_t batch,
                            bool inclusive) {
  constexpr std::int64_t kStep = 256;
  const auto elements = [&](std::int64_t number) {
    return number < 0 ? 0 : std::clamp<std::int64_t>(in.size() - (number * length), 0, length);
  };
  const std::int64_t own = elements(part);
  const std::int64_t next = elements(part + batch);
  T sum = inclusive ? kNothing<T> : 0;
  if (own != 0) {
    if (part >= batch) sum = starts[part / batch];
    for (std::int64_t before = part / batch * batch; before < part; ++before) sum += sums[before];
    if (part % batch == batch - 1 && in.size() > (part + 1) * length) {
      starts[(part / batch) + 1] = sum + sums[part];
    }
  }
  // The last part's sum is of no use.
  const std::int64_t ahead = in.size() > (part + batch + 1) * length ? next : 0;
  T total = kNothing<T>;
  for (std::int64_t done = 0; done < std::max(own, ahead); done += kStep) {
    const std::int64_t at = (part * length) + done;
    if (done < ahead) total += sum_of(in.data() + at + (batch * length), kStep);
    if (done < own) {
      sum = scan_from(sum, out.data() + at, in.data() + at, std::min(kStep, own - done), inclusive);
    }
  }
  if (ahead != 0) sums[part + batch] = total;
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
                           std::int64_t, bool)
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

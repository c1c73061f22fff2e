// One kernel for each path through the vectoriser. The host runs them too, for the right answers.
// The numbers of `in` lie in [0, 1000).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kiln/kernel.hpp>
#include <limits>

namespace kiln::patterns {

// NOLINTBEGIN(misc-definitions-in-headers): a kernel is no inline function, and one test has these.

using Out = View<int>;
using In = View<const int>;

template <class T>
int bits(T number) {
  return __builtin_bit_cast(int, static_cast<float>(number));
}

// Control flow.

KILN_KERNEL void branches(Index<1> i, Out out, In in) {
  const int x = in[i];
  if (x % 3 == 0) return;
  int y = 0;
  if (in[0] > 500) {
    y = x < 300 ? in[x % in.size()] : 7;
  } else if (x > 700) {
    out[i] = 1;
    if (x % 2 == 0) return;
  }
  switch (x % 7) {
    case 1:
      y += in[0];
      [[fallthrough]];
    case 2:
      out[i] += 5;
      break;
    case 5:
      return;
    default:
      y = -y;
  }
  out[i] += y;
}

KILN_KERNEL void escape(Index<1> i, Out out, In in) {
  const float c = static_cast<float>(in[i]) / 900;
  float z = 0;
  int k = 0;
  for (; k < in[0] / 10 && z < 4; ++k) z = z * z + c;
  out[i] = k + bits(z);
}

KILN_KERNEL void nested_exits(Index<1> i, Out out, In in) {
  int total = 0;
  int a = 0;
  for (; a < in[i] % 9; ++a) {
    if ((in[i] + a) % 4 == 0) continue;
    for (int b = 0; b < in[0] % 5 + 2; ++b) {
      total += a * in[(i + b) % in.size()];
      if (total % 13 == 5) break;
      if (total % 31 == 3) {
        out[i] = -total - b;
        return;
      }
    }
    if (total > 9000) break;
  }
  out[i] = total * 16 + a;
}

KILN_KERNEL void uniform_loop_in_a_branch(Index<1> i, Out out, In in) {
  if (in[i] % 2 == 0) return;
  int total = 0;
  for (int j = 0; j < in.size(); ++j) total += in[j] < in[i] ? j : 1;
  out[i] = total;
}

KILN_KERNEL void jump_into_a_loop(Index<1> i, Out out, In in) {
  int x = in[i];
  if (x % 2 == 0) goto middle;
  while (x < 5000) {
    x = 2 * x + in[(x + 1) % in.size()];
  middle:
    x += 1 + in[x % in.size()];
  }
  out[i] = x;
}

// Addresses.

KILN_KERNEL void reversed(Index<1> i, Out out, In in) {
  const std::int64_t j = out.size() - 1 - i;
  if (in[j] > 100) out[j] = in[i] + 2 * in[j];
}

KILN_KERNEL void clamped_and_wrapped(Index<1> i, Out out, In in) {
  const int j = static_cast<int>(i);
  const int n = static_cast<int>(in.size());
  out[(j + 5) % n] = in[max(j - 1, 0)] + 3 * in[min(j + 2, n - 1)] + 5 * in[(j + n - 3) % n] +
                     7 * in[j == n - 1 ? 0 : j + 1] + 11 * in[j / n] + 13 * in[j >> 6] +
                     17 * in[j & 63];
}

KILN_KERNEL void guarded_neighbours(Index<1> i, Out out, In in) {
  int total = 0;
  if (i > 2) total += in[i - 3];
  if (in.contains(i + 5)) total += in[i + 5];
  out[i] = in[i] % 2 == 0 ? total : (i > 0 ? in[i - 1] : in[0]);
}

KILN_KERNEL void wild_when_inactive(Index<1> i, Out out, In in) {
  const int x = in[i];
  const std::int64_t place = x < in.size() ? x : std::int64_t{x} << 30U;
  if (in.contains(place)) out[i] = in[place];
  const std::int64_t shifted = i + (in[0] < 1000 ? -1 : 0);
  if (x < 990 && shifted >= 0) out[i] += in[shifted];
}

template <class T, int N>
void rotate_record(std::int64_t i, Out out, In in, bool masked) {
  const T* from = reinterpret_cast<const T*>(in.data()) + (N * i);
  T* to = reinterpret_cast<T*>(out.data()) + (N * i);
  if (masked && in[i] % 8 == 0) return;
  T record[N];
  for (int k = 0; k < N; ++k) record[k] = from[k];
  for (int k = 0; k < N; ++k) to[k] = static_cast<T>(record[(k + 1) % N] ^ k);
}

KILN_KERNEL void pairs(Index<1> i, Out out, In in) { rotate_record<int, 2>(i, out, in, false); }
KILN_KERNEL void triples(Index<1> i, Out out, In in) { rotate_record<int, 3>(i, out, in, false); }
KILN_KERNEL void sixes(Index<1> i, Out out, In in) { rotate_record<int, 6>(i, out, in, false); }
KILN_KERNEL void some_triples(Index<1> i, Out out, In in) {
  rotate_record<int, 3>(i, out, in, true);
}
KILN_KERNEL void some_bytes(Index<1> i, Out out, In in) {
  rotate_record<std::uint8_t, 4>(i, out, in, true);
}

KILN_KERNEL void records_backwards(Index<1> i, Out out, In in) {
  const std::int64_t j = out.size() - 4 - 4 * i;
  const Vec<int, 2> part(in[j + 2], in[j + 3]);
  for (int k = 0; k < 4; ++k) out[j + k] = part[k % 2] + k;
}

KILN_KERNEL void first_of_a_record(Index<1> i, Out out, In in) {
  out[4 * i + 3] = in[4 * i + 3] - in[in.size() - 4 - 4 * i];
}

KILN_KERNEL void scattered_records(Index<1> i, Out out, In in) {
  const std::int64_t n = in.size() / 3;
  const int* from = in.data() + 3 * (in[i] % n);
  int* to = out.data() + 3 * ((i * (n - 1) + in[0]) % n);
  const Vec<int, 3> record(from[0], from[1], from[2]);
  for (int k = 0; k < 3; ++k) to[k] = record[2 - k] + 1;
}

KILN_KERNEL void chosen_loads(Index<1> i, Out out, In in) {
  const int* data = in.data();
  const std::int64_t last = in.size() - 1;
  out[i] = (in[i] % 2 == 0 && i < last ? data[i + 1] : data[i]) +
           (in[i] % 3 == 0 && i > 0 ? in[i - 1] : in[last - i]);
}

// With one tensor for both, each load must see the store before it.
KILN_KERNEL void reads_its_own_stores(Index<1> i, Out out, In in) {
  int* to = out.data() + 2 * i;
  const int* from = in.data() + 2 * i;
  to[1] = from[0] + 1;
  to[0] = from[1] * 2;
  to[1] += from[0];
}

// Local arrays.

KILN_KERNEL void sorted_locals(Index<1> i, Out out, In in) {
  int values[40] = {};
  const int count = in[i] % 40;
  for (int k = 0; k < count; ++k) values[k] = in[(i + k) % in.size()];
  std::sort(values, values + count);
  out[i] = values[count / 2] + values[39 - count];
}

KILN_KERNEL void local_table(Index<1> i, Out out, In in) {
  float table[50] = {};
  for (int k = 0; k < in[0] % 50; ++k) {
    if ((in[i] + k) % 3 != 0) table[k] = static_cast<float>(in[i] * k) / 7;
  }
  table[in[i] % 50] += 1;
  out[i] = bits(table[in[i] / 20] + table[in[0] / 20]);
}

KILN_KERNEL void mixed_locals(Index<1> i, Out out, In in) {
  struct Entry {
    double weight;
    std::uint8_t tag;
  } entries[5] = {};
  entries[in[i] % 5] = {in[i] / 3.0, static_cast<std::uint8_t>(in[i])};
  const Entry picked = entries[in[i] / 200];
  out[i] = bits(picked.weight) + picked.tag;
}

// Arithmetic.

KILN_KERNEL void divisions(Index<1> i, Out out, In in) {
  const int divisor = in[i] % 7 - 3;
  const int dividend = divisor == -1 ? std::numeric_limits<int>::min() : 2147483647 - in[i] * 4001;
  if (divisor == 0 || divisor == -1) return;
  const auto large = static_cast<std::uint32_t>(-dividend);
  out[i] = (dividend / divisor) ^ (-dividend % divisor) ^
           static_cast<int>(large / static_cast<std::uint32_t>(divisor + 4)) ^
           static_cast<int>(large % static_cast<std::uint32_t>(divisor)) ^
           static_cast<int>((std::int64_t{dividend} << 20U) / divisor);
}

KILN_KERNEL void conversions(Index<1> i, Out out, In in) {
  const std::int64_t far = (std::int64_t{1} << 29U) - 20 + (in[0] < 1000 ? i : 0);
  int product = 0;
  const bool overflows = __builtin_mul_overflow(in[i], 4'000'000, &product);
  out[i] = bits(static_cast<float>(i - 9)) ^ bits(static_cast<double>(far) - 5e8) ^
           bits(static_cast<float>(static_cast<std::uint64_t>(9 - i))) ^ (overflows ? 1 : product);
}

KILN_KERNEL void float_classes(Index<1> i, Out out, In in) {
  constexpr std::uint32_t kEdges[] = {0,          1,          0x007fffff, 0x00800000,
                                      0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fffffff};
  const auto x = __builtin_bit_cast(
      float, kEdges[in[i] % 8] | static_cast<std::uint32_t>(in[i] / 8 % 2) << 31U);
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  out[i] = (x > 0 && x < kInfinity ? 1 : 0) | (x <= 0 && x > -kInfinity ? 2 : 0) |
           (__builtin_isnormal(x) != 0 ? 4 : 0) | (std::isinf(x) || x == 0 ? 8 : 0);
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace kiln::patterns

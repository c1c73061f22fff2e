// Kernels with groups.
#include <kiln/kernel.hpp>

using namespace kiln;
using std::int64_t;
using std::uint8_t;

KILN_KERNEL void mirror(Group<256> g, View<float> x, Shared<float, 256> tile) {
  tile[g.local()[0]] = x[g.index()];  // at: mirror
  g.barrier();
  x[g.index()] = tile[255 - g.local()[0]];
}

// Each item that is inside notes where it is, at its distance from `origin`.
KILN_KERNEL void locate(Group<2, 3, 5> g, View<Vec<int64_t, 7>, 3> out, Vec<int64_t, 3> origin,
                        Sum<int> items) {
  items += 1;
  if (!g.inside()) return;
  const Index<3> id = g.id();
  const Index<3> local = g.local();
  out[g.index() - origin] = {id[0], id[1], id[2], local[0], local[1], local[2], g.number()};
}

KILN_KERNEL void multiply(Group<8, 8> g, View<int, 2> c, View<const int, 2> a, View<const int, 2> b,
                          Shared<int, 8, 8> left, Shared<int, 8, 8> right) {
  const Index<2> p = g.index();
  const Index<2> own = g.local();
  int sum = 0;
  for (int first = 0; first < a.extent(1); first += 8) {
    left[own] = a.contains(p[0], first + own[1]) ? a(p[0], first + own[1]) : 0;
    right[own] = b.contains(first + own[0], p[1]) ? b(first + own[0], p[1]) : 0;
    g.barrier();
    for (int k = 0; k < 8; ++k) sum += left(own[0], k) * right(k, own[1]);
    g.barrier();
  }
  if (g.inside()) c[p] = sum;
}

// Barriers in nested loops, and under conditions that only the group's data decides. Two tiles
// change places, and a local array and a flag outlive the barriers.
KILN_KERNEL void rotate(Group<24> g, View<int> x, View<const int> turns, Shared<int, 24> first,
                        Shared<int, 24> second) {
  int* now = first.data();
  int* next = second.data();
  int seen[5] = {};
  const bool is_odd = x[g.index()] % 2 != 0;
  now[g.number()] = x[g.index()];
  for (int round = 0; round < 2; ++round) {
    for (int turn = 0; turn < turns[g.id()]; ++turn) {
      g.barrier();
      next[g.number()] = now[(g.number() + 1) % 24];
      ++seen[next[g.number()] % 5];
      std::swap(now, next);
      if (turn % 3 == 2) g.barrier();
    }
  }
  x[g.index()] = now[g.number()] * 1000 + seen[g.number() % 5] * 10 + (is_odd ? 1 : 0);
}

// A barrier also orders the group's use of a tensor, and of parts of a word.
KILN_KERNEL void exchange(Group<64> g, View<int> x, View<int> scratch, Shared<uint8_t, 64> bytes) {
  scratch[g.index()] = x[g.index()];
  bytes[g.number()] = static_cast<uint8_t>(x[g.index()]);
  g.barrier();
  x[g.index()] = scratch[g.index()[0] ^ 33] * 256 + bytes.view()[g.number() ^ 1];
}

template <class T, int N>
KILN_KERNEL void combine(Group<N> g, View<Vec<T, 5>> out, View<const T> in) {
  const T own = in[g.index()];
  T total = 0;
  const T before = g.exclusive_scan(own, total);
  KILN_ASSERT(total == g.sum(own) || total != total);
  out[g.index()] = {before, g.inclusive_scan(own), total, g.min(own), g.max(own)};
}
template void combine(Group<128>, View<Vec<int, 5>>, View<const int>);
template void combine(Group<64>, View<Vec<double, 5>>, View<const double>);
template void combine(Group<37>, View<Vec<float, 5>>, View<const float>);
template void combine(Group<1>, View<Vec<std::uint64_t, 5>>, View<const std::uint64_t>);

// The loop ends when the whole group is done, and each item's own count comes out of a loop too.
KILN_KERNEL void collatz(Group<4, 8> g, View<Vec<int, 2>, 2> out, Max<int> longest) {
  auto value = static_cast<int>(g.index()[0] * 100 + g.index()[1] + 1);
  int rounds = 0;
  int odd = 0;
  while (g.max(value) > 1) {
    while (value % 2 == 0) value /= 2;
    if (value > 1) value = 3 * value + 1, ++odd;
    ++rounds;
  }
  out[g.index()] = g.sum(Vec(odd, 1)) + Vec(0, rounds * 1000);
  longest.combine(rounds);
}

template <class T>
KILN_KERNEL void tally(Group<96> g, View<T> totals, View<T> most, View<const int> bins,
                       Shared<T, 2, 4> own) {
  if (g.number() < 8) own.data()[g.number()] = 0;
  g.barrier();
  if (g.inside()) {
    atomic_add(own(0, bins[g.index()]), 1);
    atomic_max(own(1, bins[g.index()]), static_cast<T>(g.index()[0]));
  }
  g.barrier();
  if (g.number() >= 4) return;
  atomic_add(totals[g.number()], atomic_load(own(0, g.number())));
  atomic_max(most[g.number()], own(1, g.number()));
}
template void tally(Group<96>, View<int>, View<int>, View<const int>, Shared<int, 2, 4>);
template void tally(Group<96>, View<float>, View<float>, View<const int>, Shared<float, 2, 4>);
template void tally(Group<96>, View<int64_t>, View<int64_t>, View<const int>,
                    Shared<int64_t, 2, 4>);

KILN_KERNEL void stumble(Group<64> g, View<int> x, int bad_item, int bad_round,
                         Shared<int, 64> tile) {
  for (int round = 0; round < 4; ++round) {
    tile[g.index() == bad_item && round == bad_round ? 64 : g.number()] = round;  // at: stumble
    x[g.index()] = g.sum(1) + tile[63 - g.number()];
    g.barrier();
  }
}

KILN_KERNEL void desert(Group<64> g, View<int> x) {
  if (!g.inside()) return;
  g.barrier();  // at: desert
  x[g.index()] = 1;
}

KILN_KERNEL void mark(Index<1> i, View<int> x, Sum<int> items) {
  ++x[i];
  items += 1;
}

KILN_KERNEL void mark_in_groups(Group<32> g, View<int> x) {
  const int inside = g.sum(g.inside());
  if (g.inside()) x[g.index()] += inside;
}

KILN_KERNEL void count_odd(Group<32> g, View<Vec<int, 4>> out) {
  const auto count = [&](bool holds) {
    int total = 0;
    const int before = g.exclusive_scan(holds, total);
    return Vec<int, 4>(before, g.inclusive_scan(holds), total, g.first()[0]);
  };
  out[g.index()] = count(g.number() % 2 == 1);
  if (g.index() == 5) KILN_PRINT("{}", out[g.index()][2]);
}

// Whether the items disagree depends on their order. A third barrier is missing.
KILN_KERNEL void race(Group<64> g, View<int> x, Shared<int, 1> again) {
  int rounds = 0;
  do {
    if (g.number() == 0) again[0] = 0;
    g.barrier();
    if (++rounds < 5 && g.number() == 9) again[0] = 1;
    g.barrier();
  } while (again[0] != 0);
  x[g.index()] = rounds;
}

KILN_KERNEL void quarrel(Group<64> g, View<int> x, int odd_rounds, int even_rounds) {
  for (int round = 0; round < (g.number() % 2 == 1 ? odd_rounds : even_rounds); ++round)
    g.barrier();
  x[g.index()] = 1;
}

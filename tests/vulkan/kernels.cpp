#include <kiln/kernel.hpp>

using namespace kiln;

KILN_KERNEL void add(Index<1> i, View<int> x, int amount) { x[i] += amount; }

KILN_KERNEL void visit(Index<4> p, View<int, 4> x, Sum<int> visits) {
  x[p] += 1;
  visits += 1;
}

KILN_KERNEL void count_cells(Index<3> p, View<int, 3> x) { x[p] += 1; }

KILN_KERNEL void total(Index<1> i, View<const float> x, Sum<float> sum) { sum += x[i]; }

KILN_KERNEL void total_by_atomics(Index<1> i, View<const float> x, View<float> sum) {
  atomic_add(sum[0], x[i]);
}

KILN_KERNEL void count_rounds(Index<1> i, int rounds, Sum<unsigned> sum) {
  auto state = static_cast<unsigned>(i[0]);
#pragma nounroll
  for (int round = 0; round < rounds; ++round) state = (state * 5) + 1;
  sum += state;
}

// Too large for push constants.
struct Table {
  int values[1000];
};

KILN_KERNEL void look_up(Index<1> i, View<int> x, Table table) { x[i] += table.values[i]; }

KILN_KERNEL void halve(Index<1> i, View<double> x) { x[i] /= 2; }

KILN_KERNEL void count_wide(Index<1> /*i*/, View<long long> count) { atomic_add(count[0], 1); }

#include <kiln/kernel.hpp>

using namespace kiln;

KILN_KERNEL void add(Index<1> i, View<int> x, int amount) { x[i] += amount; }

KILN_KERNEL void total(Index<1> i, View<const float> x, Sum<float> sum) { sum += x[i]; }

// Too large for a kernel's parameter.
struct Table {
  int values[1000];
};

KILN_KERNEL void look_up(Index<1> i, View<int> x, Table table) {
  x[i] += table.values[999] + (table.values[0] * static_cast<int>(i[0]));
}

KILN_KERNEL void count_beyond(Index<3> p, View<int> count, long long first) {
  if (p[0] >= first) atomic_add(count[0], 1);
}

#include <kiln/kernel.hpp>

using namespace kiln;

// The result depends on the order of launches.
KILN_KERNEL void append_digit(Index<1> i, View<int> x, View<const int, 0> digit) {
  x[i] = 10 * x[i] + digit;
}

KILN_KERNEL void add_up(Index<1> i, View<const int> x, Sum<int> total) { total += x[i]; }

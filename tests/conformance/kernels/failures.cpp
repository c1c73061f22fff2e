// The tests find a line by the name in its comment.
#include <array>
#include <cstdint>
#include <kiln/kernel.hpp>

#include "types.hpp"

using namespace kiln;

KILN_KERNEL void guarded(Index<1> i, View<int> before, View<int> after, int64_t bad) {
  before[i] = 1;
  KILN_ASSERT(i != bad, "item {} is bad", i);  // at: guarded
  after[i] = 1;
}

KILN_KERNEL void bare(int count) {
  KILN_ASSERT(count % 2 == int{});  // at: bare
}

KILN_KERNEL void verbose(Index<4> p, Vec<float, 2> v, Mat<double, 2> m,
                         Const<sample::Material> material) {
  const bool last = p == Index<4>{1, 2, -1, 4};
  KILN_ASSERT(!last,  // at: verbose
              "{} {} {:.2f} {} {} {:#x} {{}}", p, v, m, material, last, ~0ULL);
}

KILN_KERNEL void poke(Index<1> i, View<int, 2> grid, View<const Vec<int64_t, 2>> cells) {
  grid[cells[i]] = 1;  // at: poke
}

KILN_KERNEL void overrun(Index<1> i, View<int> x) {
  x[i] = 1;  // at: overrun
}

struct Pair {
  View<int> left;
  View<int> right;
};

int peek(View<const int> x, int at) {
  return x[at];  // at: peek
}

KILN_KERNEL int choose(Pair pair, bool left, int at) {
  return peek(left ? pair.left : pair.right, at);
}

KILN_KERNEL int subscript(int in_vec, int row, int column, int in_array) {
  const Vec<int, 3> v{1, 2, 3};
  const Mat<int, 2, 3> m{10, 20, 30, 40, 50, 60};
  const std::array<int, 2> a{100, 200};
  return v[in_vec] + m(row, column) + a[in_array];  // at: subscript
}

template <class T>
KILN_KERNEL void divide(Index<1> i, View<T> x, View<const T> y, bool modulo) {
  x[i] = modulo ? x[i] % y[i] : x[i] / y[i];  // at: divide
}
template void divide(Index<1>, View<int32_t>, View<const int32_t>, bool);
template void divide(Index<1>, View<int64_t>, View<const int64_t>, bool);
template void divide(Index<1>, View<uint32_t>, View<const uint32_t>, bool);

KILN_KERNEL int divide_by_const(int x, Const<int> y) {
  return x / y;  // at: divide_by_const
}

KILN_KERNEL void increment(Index<1> i, View<int> x) { x[i] += 1; }

KILN_KERNEL void chatter(Index<1> i, int every, int bad) {
  if (i % every == 0) KILN_PRINT("item {} has {:.1f}", i, Vec<float, 2>{i, 0.5F});
  KILN_ASSERT(i != bad);
}

KILN_KERNEL void greet(View<const double, 0> x) {
  KILN_PRINT("hello");
  KILN_PRINT("{} {} {} {}", x, 0.1F, int8_t{-3}, x > 1);
}

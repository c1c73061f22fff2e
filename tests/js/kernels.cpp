#include <kiln/kernel.hpp>
using namespace kiln;

KILN_KERNEL void add_one(Index<1> i, View<const float> a, View<float> b) { b[i] = a[i] + 1; }

KILN_KERNEL void scale(Index<2> p, View<float, 2> x, float factor, Const<int> offset) {
  x[p] = x[p] * factor + offset;
}

KILN_KERNEL void check(Index<1> i, View<const int> x) {
  KILN_ASSERT(x[i] >= 0, "élément {} is {}", i[0], x[i]);
}

KILN_KERNEL void greet(int number) { KILN_PRINT("héllo {}", number); }

KILN_KERNEL void splat(Index<1> i, View<const Vec<int, 2>> cells, Field<float, 2> mass) {
  atomic_add(mass.activate(cells[i]), 1.0F);
}

KILN_KERNEL void weigh(Index<2> cell, Field<const float, 2> mass, Sum<double> total) {
  total += mass[cell];
}

template <class T>
KILN_KERNEL T echo(T value) {
  return value;
}
template bool echo(bool);
template std::int8_t echo(std::int8_t);
template std::int64_t echo(std::int64_t);
template std::uint64_t echo(std::uint64_t);
template double echo(double);
template Vec<float, 3> echo(Vec<float, 3>);

// Pointers in tables, structs and local arrays, and `long`, are as on a 64-bit device.
namespace {

struct Row {
  char tag;
  const short* numbers;
  long count;
};
constexpr short kOdd[] = {1, 3, 5};
constexpr short kEven[] = {2, 4};
constexpr Row kRows[] = {{'o', kOdd, 3}, {'e', kEven, 2}, {'t', kOdd + 1, 2}};

}  // namespace

KILN_KERNEL void follow(Index<1> i, View<long> out, View<const int> a, View<const int> b) {
  Row rows[4] = {};
  for (long k = 0; k < out.size(); ++k) rows[(k + i) % 4] = kRows[k % 3];
  const View<const int> views[] = {a, b};
  const Row row = rows[a[0]];
  long total = static_cast<long>(sizeof(Row)) << 32U;
  for (long k = 0; k < row.count; ++k) total += row.numbers[k];
  out[i] = total + 100L * row.tag + views[i % 2][0] + std::lround(5e10 * b[0]);
}

KILN_KERNEL void add_total(Group<8> g, View<int> x) {
  const int total = g.sum(g.inside() ? x[g.index()] : 0);
  if (g.inside()) x[g.index()] += total;
}

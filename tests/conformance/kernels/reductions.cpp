#include <cstdint>
#include <kiln/kernel.hpp>

using namespace kiln;

template <class T>
KILN_KERNEL void reduce(Index<1> i, View<const T> x, Sum<T> total, Min<T> least, Max<T> greatest) {
  total += x[i];
  least.combine(x[i]);
  greatest.combine(x[i]);
}
#define REDUCE(T) template void reduce(Index<1>, View<const T>, Sum<T>, Min<T>, Max<T>)
REDUCE(int8_t);
REDUCE(uint16_t);
REDUCE(int32_t);
REDUCE(uint32_t);
REDUCE(int64_t);
REDUCE(uint64_t);
REDUCE(float);
REDUCE(double);

// Items add nothing, once or several times.
KILN_KERNEL void moments(Index<3> p, Sum<Vec<double, 3>> first, Sum<Mat<int64_t, 2>> second,
                         Max<Vec<int, 3>> corner) {
  if (p[0] == 1) return;
  corner.combine(-p.cast<int>() - 1);
  for (int64_t k = 0; k < p[2] % 3; ++k) first += p.cast<double>();
  second += outer(Vec{p[0], p[1]}, Vec{p[1], p[2]});
}

KILN_KERNEL void count(Index<1> /*i*/, Sum<float> total) { total += 1; }

KILN_KERNEL void add_once(Sum<int> total, int amount) { total += amount; }

KILN_KERNEL void count_rows(Index<2> p, Sum<int> total, Max<int> last_row) {
  total += 1;
  last_row.combine(static_cast<int>(p[0]));
}

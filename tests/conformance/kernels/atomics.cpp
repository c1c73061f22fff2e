#include <cstdint>
#include <kiln/kernel.hpp>

using namespace kiln;

template <class T>
KILN_KERNEL void contend(Index<1> i, View<T> cells, View<T> tickets, View<T> evicted,
                         View<const T> x) {
  tickets[i] = atomic_add(cells[0], 1);
  atomic_min(cells[1], x[i]);
  atomic_max(cells[2], x[i]);
  evicted[i] = atomic_exchange(cells[3], static_cast<T>(i + 1));
  for (T guess = atomic_load(cells[4]);;) {
    const T seen = atomic_compare_and_swap(cells[4], guess, guess + 2);
    if (seen == guess) break;
    guess = seen;
  }
}

template <class T>
KILN_KERNEL void set_bits(Index<1> i, View<T> cells, View<const T> x) {
  atomic_and(cells[0], ~x[i]);
  atomic_or(cells[1], x[i]);
  atomic_xor(cells[2], x[i]);
}

#define NUMBER(T) template void contend(Index<1>, View<T>, View<T>, View<T>, View<const T>)
#define INTEGER(T) \
  NUMBER(T);       \
  template void set_bits(Index<1>, View<T>, View<const T>)
INTEGER(int32_t);
INTEGER(uint32_t);
INTEGER(int64_t);
INTEGER(uint64_t);
NUMBER(float);
NUMBER(double);

KILN_KERNEL void scatter(Index<1> i, View<Vec<float, 2>> bins, View<Mat<double, 2>, 0> moment,
                         View<int, 0> count) {
  atomic_add(bins[i % bins.size()], {1, -2});
  atomic_add(moment, Mat<double, 2>{1, 2, 3, 4});
  atomic_add(count, 1);
}

#include <cstdint>
#include <kiln/kernel.hpp>

#include "types.hpp"

using namespace kiln;

template <class T>
KILN_KERNEL void blend(Index<1> i, View<T> y, View<const T> x, T a) {
  y[i] = static_cast<T>(x[i] / 2 + a * y[i]);
}
#define BLEND(T) template void blend(Index<1>, View<T>, View<const T>, T)
BLEND(bool);
BLEND(int8_t);
BLEND(int16_t);
BLEND(int32_t);
BLEND(int64_t);
BLEND(uint8_t);
BLEND(uint16_t);
BLEND(uint32_t);
BLEND(uint64_t);
BLEND(float);
BLEND(double);

// Adds, so that an item that runs twice shows.
template <int N>
KILN_KERNEL void stamp(Index<N> p, View<int64_t, N> out, Vec<int64_t, N> origin) {
  int64_t code = 0;
  for (int axis = 0; axis < N; ++axis) code = code * 1000 + p[axis];
  out[p - origin] += code;
}
template void stamp(Index<1>, View<int64_t, 1>, Vec<int64_t, 1>);
template void stamp(Index<2>, View<int64_t, 2>, Vec<int64_t, 2>);
template void stamp(Index<3>, View<int64_t, 3>, Vec<int64_t, 3>);
template void stamp(Index<4>, View<int64_t, 4>, Vec<int64_t, 4>);

KILN_KERNEL void accumulate(View<double, 0> total, View<const float, 0> step) { total += step * 2; }

KILN_KERNEL void add2(Index<2> p, View<int, 2> out, View<const int, 2> a, View<const int, 2> b) {
  out[p] = a[p] + b[p];
}

KILN_KERNEL void store_then_load(Index<1> i, View<int> a, View<int> b, View<int> out) {
  a[i] = 1;
  b[i] = 2;
  out[i] = a[i];
}

KILN_KERNEL void run_along(View<int> to, View<const int> from) {
  for (int64_t k = 0; k < to.size(); ++k) to[k] = from[k] + 1;
}

KILN_KERNEL void neighbours(Index<2> p, View<int, 2> out, View<const int, 2> in) {
  const Vec<int, 2> offsets[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
  out[p] = 0;
  for (const Vec<int, 2>& offset : offsets) {
    if (in.contains(p + offset)) out[p] += in[p + offset];
  }
}

KILN_KERNEL void advance(Index<1> i, View<sample::Particle> particles, sample::Particle change) {
  sample::Particle p = particles[i];
  p.position += change.position;
  p.material = change.material;
  p.mass *= change.mass;
  p.neighbours[i % 3] = change.neighbours[2];
  p.alive = p.alive != change.alive;
  particles[i] = p;
}

KILN_KERNEL void mark_bytes(Index<1> i, View<uint8_t> bytes) {
  bytes[i] = static_cast<uint8_t>(i % 251);
}

KILN_KERNEL void mark_cells(Index<2> p, View<uint8_t, 2> cells) {
  cells[p] = static_cast<uint8_t>((p[0] + 3 * p[1]) % 251);
}

KILN_KERNEL void count_marked(Index<1> i, View<const uint8_t> bytes, Sum<int64_t> count) {
  count += bytes[i] == i % 251 ? 1 : 0;
}

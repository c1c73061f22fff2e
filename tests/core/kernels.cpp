#include <kiln/kernel.hpp>

#include "shared_types.hpp"
using namespace kiln;

KILN_KERNEL void axpy(Index<1> i, View<float> y, View<const float> x, float a) { y[i] += a * x[i]; }

KILN_KERNEL void add(Index<1> i, View<int> x, int amount) { x[i] += amount; }

KILN_KERNEL void add_const(Index<1> i, View<int> x, Const<int> amount) { x[i] += amount; }

KILN_KERNEL void add_from(Index<1> i, View<int> x, View<const int, 0> amount) {
  const int value = amount;
  x[i] += value;
}

KILN_KERNEL void store_twice(View<int> a, View<int> b, View<int> seen) {
  a[0] = 1;
  b[0] = 2;
  seen[0] = a[0];
}

KILN_KERNEL void number(Index<2> p, View<std::int64_t, 2> out, std::int64_t shift) {
  out(p[0] + shift, p[1] + shift) = (10 * p[0]) + p[1];
}

KILN_KERNEL void poke(Index<1> i, View<int> grid, int at) {
  if (i[0] == 17) grid[at] = 1;
}

KILN_KERNEL void require(View<const int, 0> flag, int code) {
  const int value = flag;
  KILN_ASSERT(value != 0, "code {}", code);
}

KILN_KERNEL void refuse(int code) { KILN_ASSERT(code == 0, "code {}", code); }

KILN_KERNEL void say(int value) { KILN_PRINT("value {}", value); }

KILN_KERNEL void total(Index<1> i, View<const Vec<float, 3>> points, Sum<Vec<float, 3>> sum) {
  sum += points[i];
}

template <class T>
KILN_KERNEL T echo(T value) {
  return value;
}
template std::int8_t echo(std::int8_t);
template std::uint16_t echo(std::uint16_t);
template std::int64_t echo(std::int64_t);
template std::uint64_t echo(std::uint64_t);
template float echo(float);
template double echo(double);
template bool echo(bool);

KILN_KERNEL Pair double_pair(Pair pair) { return {2 * pair.count, 2 * pair.weight}; }

KILN_KERNEL void melt(Index<1> i, View<Particle> particles, Phase phase) {
  particles[i].phase = phase;
  particles[i].origin.id += i[0];
}

struct State {
  View<float> x;
  View<const float> forces[2];
  float dt;
};
KILN_KERNEL void step(Index<1> i, State state) {
  state.x[i] += state.dt * (state.forces[0][i] + state.forces[1][i]);
}

struct Many {
  View<const int> inputs[50];
};
KILN_KERNEL void gather(Index<1> i, View<int> out, Many many) {
  for (const View<const int>& input : many.inputs) out[i] += input[i];
}

KILN_KERNEL void stamp(Index<1> i, View<std::uint8_t> bytes) { bytes[i] = 7; }

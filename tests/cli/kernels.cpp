#include <kiln/kernel.hpp>
using namespace kiln;

template <class T>
KILN_KERNEL void axpy(Index<1> i, View<T> y, View<const T> x, T a) {
  y[i] += a * x[i];
}
template void axpy(Index<1>, View<float>, View<const float>, float);
template void axpy(Index<1>, View<int64_t>, View<const int64_t>, int64_t);

KILN_KERNEL void shift(Index<2> p, View<float, 2> out, View<const float, 2> in, Const<int> by) {
  out[p] = in(p[0], p[1] + by);
}

KILN_KERNEL void tally(Index<1> i, Sum<int64_t> total, Min<float> least, Max<int> most) {
  total += i[0];
  least.combine(static_cast<float>(i[0]));
  most.combine(static_cast<int>(i[0]));
}

struct Particle {
  float mass;
  int id;
};

struct State {
  View<Particle> particles;
  View<Vec<float, 2>> forces[2];
  Vec<float, 2> gravity;
};

KILN_KERNEL void pull(Index<1> i, State state, bool second) {
  state.forces[second ? 1 : 0][i] = state.gravity * state.particles[i].mass;
  state.particles[i].id += 1;
}

KILN_KERNEL float twice(View<const float, 0> x) {
  const float value = x;
  KILN_PRINT("given {}", value);
  return 2 * value;
}

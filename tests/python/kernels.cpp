#include <cstdint>
#include <kiln/kernel.hpp>
using namespace kiln;

template <class T>
KILN_KERNEL void axpy(Index<1> i, View<T> y, View<const T> x, T a) {
  y[i] += a * x[i];
}
template void axpy(Index<1>, View<float>, View<const float>, float);
template void axpy(Index<1>, View<std::uint64_t>, View<const std::uint64_t>, std::uint64_t);

KILN_KERNEL void number(Index<2> p, View<float, 2> out, Const<int> self, bool range) {
  out[p] = static_cast<float>(self * p[0] + p[1]) * (range ? 1.0f : -1.0f);
}

struct Particle {
  double mass;
  std::int8_t kind;
};

KILN_KERNEL Vec<int, 2> turn(Mat<int, 2> by, Vec<int, 2> v) { return by * v; }
KILN_KERNEL double weigh(Particle particle) { return particle.mass * particle.kind; }
KILN_KERNEL Particle make_particle(std::int8_t kind) { return {0.5, kind}; }

KILN_KERNEL void grow(Index<1> i, View<Particle> particles) { particles[i].mass *= 2; }

struct State {
  View<float> x;
  View<const float> v[2];
  float dt;
};

KILN_KERNEL void advance(Index<1> i, State state) {
  state.x[i] += state.dt * (state.v[0][i] + state.v[1][i]);
}

KILN_KERNEL void splat(Index<1> i, View<const Vec<int, 2>> cell, Field<float, 2> mass) {
  atomic_add(mass.activate(cell[i]), 1.0f);
}

KILN_KERNEL void total(Index<2> c, Field<const float, 2> mass, Sum<double> sum) { sum += mass[c]; }

KILN_KERNEL void say(int value) { KILN_PRINT("got {}", value); }

// Tells the host that it runs, and then runs until the host answers.
KILN_KERNEL void meet(Index<1> i, View<int> flags) {
  if (i != 0) return;
  atomic_exchange(flags[0], 1);
  while (atomic_load(flags[1]) == 0) {
  }
}

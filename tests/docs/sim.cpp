// What the docs' host code and commands launch, beside the docs' own kernels.
#include "kernels/cpp-1"
// These need the header that the first includes.
#include "fields/cpp-1"
#include "graphs/cpp-2"
#include "groups/cpp-1"

KILN_KERNEL void smooth(Index<1> i, View<float> out, View<const float> in, Const<int> r) {
  out[i] = (in[i - r] + in[i + r]) / 2;
}

KILN_KERNEL void cool(Index<1> i, View<const int> hot, View<int> particles) {
  particles[hot[i]] = 0;
}

KILN_KERNEL Vec<float, 3> vectors() {
#include "kernels/cpp-2"
  return {static_cast<float>(cell[1]), sigma[0] * sigma[1], determinant(u * v)};
}

KILN_KERNEL float draw(int seed, int i, int step) {
#include "kernels/cpp-3"
  return x;
}

KILN_KERNEL void report(Index<1> i, View<const float> v, float mass) {
  const Index<1> p = i;
#include "kernels/cpp-4"
}

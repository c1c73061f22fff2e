#include <kiln/kernel.hpp>

using namespace kiln;

KILN_KERNEL void touch(Index<1> i, Field<float, 2> field, int step) {
  atomic_add(field.activate({i * step, i * step}), 1.0f);
}

KILN_KERNEL void weigh(Index<2> c, Field<const float, 2> field, Sum<double> total) {
  total += field[c];
}

KILN_KERNEL void slope(Index<2> c, Field<const float, 2> field, Sum<float> total) {
  total += field(c[0] + 1, c[1]) - field(c[0], c[1] + 1);
}

KILN_KERNEL void flicker(Index<1> /*i*/, Field<float, 2> field) {
  field.activate({0, 0}) = 1;
  field.deactivate({0, 0});
}

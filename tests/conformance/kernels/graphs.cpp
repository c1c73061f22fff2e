#include <kiln/kernel.hpp>
using namespace kiln;

KILN_KERNEL void add(Index<1> i, View<float> sum, View<const float> a, View<const float> b) {
  sum[i] = a[i] + b[i];
}

KILN_KERNEL void scale(Index<2> p, View<const float, 2> in, float factor, View<float, 2> out) {
  out[p] = factor * in[p];
}

KILN_KERNEL void accumulate(Index<1> i, View<float> total, View<const float> /*same*/,
                            View<const float> more) {
  total[i] += more[i];
}

KILN_KERNEL void extremes(Index<1> i, View<const float> x, Sum<float> total, Min<float> least) {
  total += x[i];
  least.combine(x[i]);
}

// Heat that spreads from a point, on a sparse grid that grows with it.
#include <kiln/kernel.hpp>
using namespace kiln;

KILN_KERNEL void light(Field<double, 2> heat) { heat.activate({0, 0}) = 1; }

/// Each cell gives `rate` of its heat to each of its four neighbours. A trace stays where it is.
KILN_KERNEL void spread(Index<2> p, Field<const double, 2> heat, Field<double, 2> next,
                        double rate) {
  const double gift = heat[p] > 1e-14 ? rate * heat[p] : 0;
  atomic_add(next.activate(p), heat[p] - (4 * gift));
  if (gift == 0) return;
  for (const Vec<int, 2> step : {Vec(1, 0), Vec(-1, 0), Vec(0, 1), Vec(0, -1)})
    atomic_add(next.activate(p + step), gift);
}

/// The heat, and its mean squared distance from where it began.
KILN_KERNEL void measure(Index<2> p, Field<const double, 2> heat, Sum<Vec<double, 2>> moments) {
  moments += heat[p] * Vec(1.0, squared_norm(p.cast<double>()));
}

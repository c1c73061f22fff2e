#include <kiln/kernel.hpp>
using namespace kiln;

KILN_KERNEL void poke(View<int> x, int at) { x[at] = 1; }

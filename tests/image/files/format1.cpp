// The source of format1.kiln, which every later release must run, and which is never built again:
//   kiln build format1.cpp --target x86-64 --specialize scale:factor=2 -o format1.kiln
#include <kiln/kernel.hpp>
using namespace kiln;

KILN_KERNEL void scale(Index<1> i, View<float> x, Const<int> factor, Sum<double> total) {
  x[i] *= static_cast<float>(factor);
  total += x[i];
}

KILN_KERNEL int halve(int value) {
  KILN_ASSERT(value % 2 == 0, "{} is odd", value);
  return value / 2;
}

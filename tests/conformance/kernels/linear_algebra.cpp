#include <kiln/kernel.hpp>

#include "types.hpp"

using namespace kiln;

template <class T, int N>
KILN_KERNEL void algebra(Index<1> i, View<sample::Algebra<T, N>> out, View<const Mat<T, N>> a,
                         Mat<T, N> b, Vec<T, N> x) {
  out[i] = {a[i] * transpose(b), inverse(a[i]), a[i] * x, determinant(a[i])};
}

template <class T, int N>
KILN_KERNEL void decompose(Index<1> i, View<Svd<T, N>> svds, View<Polar<T, N>> polars,
                           View<const Mat<T, N>> a) {
  svds[i] = svd(a[i]);
  polars[i] = polar(a[i]);
}

#define ALGEBRA(T, N)                                                                     \
  template void algebra(Index<1>, View<sample::Algebra<T, (N)>>, View<const Mat<T, (N)>>, \
                        Mat<T, (N)>, Vec<T, (N)>)
ALGEBRA(float, 2);
ALGEBRA(float, 3);
ALGEBRA(double, 4);

#define DECOMPOSE(T, N) \
  template void decompose(Index<1>, View<Svd<T, (N)>>, View<Polar<T, (N)>>, View<const Mat<T, (N)>>)
DECOMPOSE(float, 2);
DECOMPOSE(float, 3);
DECOMPOSE(double, 2);
DECOMPOSE(double, 3);

KILN_KERNEL Mat<float, 4, 3> geometry(Vec<float, 3> a, Vec<float, 3> b) {
  return {cross(a, b),
          {dot(a, b), norm(a), trace(outer(a, b))},
          clamp(floor(b / 2), -1, 5),
          max(abs(b), a)};
}

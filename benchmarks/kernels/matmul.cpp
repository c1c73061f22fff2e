// The tiled product of the textbooks. opencl/main.cpp and cuda/kernels.cuh have its twins.
#include <kiln/kernel.hpp>

using namespace kiln;

constexpr int kTile = 16;

// The matrices are square, and their side is a multiple of the tile's.
KILN_KERNEL void matmul(Group<kTile, kTile> g, View<float, 2> c, View<const float, 2> a,
                        View<const float, 2> b, Shared<float, kTile, kTile> a_tile,
                        Shared<float, kTile, kTile> b_tile) {
  const Index<2> p = g.index();
  const Index<2> own = g.local();
  float sum = 0;
  for (std::int64_t first = 0; first < a.extent(1); first += kTile) {
    a_tile[own] = a(p[0], first + own[1]);
    b_tile[own] = b(first + own[0], p[1]);
    g.barrier();
    for (int k = 0; k < kTile; ++k) sum += a_tile(own[0], k) * b_tile(k, own[1]);
    g.barrier();
  }
  c[p] = sum;
}

// The workloads' kernels in plain CUDA C++. baselines/openmp.cpp defines what they compute. Each
// has the name of the kernel in benchmarks/kernels/ whose twin it is.
#pragma once

#include "benchmarks/algorithm_problem.hpp"

using kiln::bench::kEscapeLimit;
using kiln::bench::kLaunchElements;
using kiln::bench::kMatmulTile;
using kiln::bench::Size;

// Sizes are constants, as in openmp.cpp. The quick ones are those of kiln-bench --quick.
#ifdef QUICK_SIZES
constexpr Size kTriad{4099, 3}, kDot{4099, 3}, kHeat{21, 3}, kNbody{131, 3}, kMandelbrot{21, 3};
constexpr Size kLognormal{4099, 3}, kMpm{30, 31}, kLaunch{10, 3}, kMatmul{32, 3};
#else
constexpr Size kTriad{1 << 25, 21}, kDot{1 << 24, 21}, kHeat{256, 21}, kNbody{8192, 11};
constexpr Size kMandelbrot{2048, 7}, kLognormal{1 << 22, 21}, kMpm{256, 301}, kLaunch{1000, 11};
constexpr Size kMatmul = kiln::bench::kMatmulFull;
#endif

constexpr int kWarp = 32;
constexpr int kBlock = 256;
// Small blocks spread so few bodies over all the multiprocessors of a large GPU.
constexpr int kNbodyBlock = 64;

__device__ inline int thread_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int thread_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

extern "C" __global__ void triad(float* __restrict__ a, const float* __restrict__ b,
                                 const float* __restrict__ c) {
  const int i = thread_x();
  if (i < kTriad.n) a[i] = b[i] + 3 * c[i];
}

__device__ inline double warp_sum(double value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value += __shfl_down_sync(~0u, value, distance);
  }
  return value;
}

extern "C" __global__ void dot_product(const double* __restrict__ b, const double* __restrict__ c,
                                       double* __restrict__ total) {
  __shared__ double warp_sums[kBlock / kWarp];
  double sum = 0;
  for (int i = thread_x(); i < kDot.n; i += gridDim.x * kBlock) sum += b[i] * c[i];
  sum = warp_sum(sum);
  if (threadIdx.x % kWarp == 0) warp_sums[threadIdx.x / kWarp] = sum;
  __syncthreads();
  if (threadIdx.x >= kWarp) return;
  sum = warp_sum(threadIdx.x < kBlock / kWarp ? warp_sums[threadIdx.x] : 0);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

// Threads cover whole rows, the border included, so that each warp's loads are aligned.
extern "C" __global__ void heat(float* __restrict__ v, const float* __restrict__ u) {
  constexpr int n = kHeat.n;
  const int i = blockIdx.z + 1, j = thread_y(), k = thread_x();
  if (j < 1 || j >= n - 1 || k < 1 || k >= n - 1) return;
  const int c = (i * n + j) * n + k;
  v[c] = 0.4f * u[c] +
         0.1f * (u[c - 1] + u[c + 1] + u[c - n] + u[c + n] + u[c - n * n] + u[c + n * n]);
}

extern "C" __global__ void nbody(float3* __restrict__ acceleration,
                                 const float4* __restrict__ bodies) {
  __shared__ float4 tile[kNbodyBlock];
  const auto body = [&](int j) {
    return kNbody.n % kNbodyBlock == 0 || j < kNbody.n ? bodies[j] : float4{};
  };
  const int i = thread_x();
  const float4 own = body(i);
  float3 total{};
  for (int first = 0; first < kNbody.n; first += kNbodyBlock) {
    tile[threadIdx.x] = body(first + threadIdx.x);
    __syncthreads();
    for (const float4 other : tile) {
      const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
      const float pull = other.w * inverse * inverse * inverse;
      total.x += pull * dx, total.y += pull * dy, total.z += pull * dz;
    }
    __syncthreads();
  }
  if (i < kNbody.n) acceleration[i] = total;
}

extern "C" __global__ void mandelbrot(int* __restrict__ count) {
  constexpr int n = kMandelbrot.n;
  const int i = thread_y(), j = thread_x();
  if (i >= n || j >= n) return;
  const float ci = -1.25f + 2.5f * i / n, cr = -2.f + 2.5f * j / n;
  float x = 0, y = 0;
  int k = 0;
  for (; k < kEscapeLimit && x * x + y * y < 4; ++k) {
    const float next_x = x * x - y * y + cr;
    y = 2 * x * y + ci;
    x = next_x;
  }
  count[i * n + j] = k;
}

extern "C" __global__ void lognormal(float* __restrict__ out, const float* __restrict__ u,
                                     const float* __restrict__ v) {
  const int i = thread_x();
  if (i >= kLognormal.n) return;
  out[i] = expf(0.25f * sqrtf(-2 * logf(1 - u[i])) * cosf(6.2831853f * v[i]));
}

extern "C" __global__ void bump(float* __restrict__ y) {
  const int i = thread_x();
  if (i < kLaunchElements) y[i] += 1;
}

extern "C" __global__ void matmul(float* __restrict__ c, const float* __restrict__ a,
                                  const float* __restrict__ b) {
  constexpr int n = kMatmul.n;
  __shared__ float a_tile[kMatmulTile][kMatmulTile], b_tile[kMatmulTile][kMatmulTile];
  const int row = thread_y(), column = thread_x(), y = threadIdx.y, x = threadIdx.x;
  float sum = 0;
  for (int first = 0; first < n; first += kMatmulTile) {
    a_tile[y][x] = a[row * n + first + x];
    b_tile[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < kMatmulTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

constexpr int kSide = kMpm.n;
constexpr int kParticles = kSide * kSide;
constexpr int kWall = 3;
constexpr float kCell = 1.f / kSide;
constexpr float kTimeStep = 1e-4f * 256 / kSide;
constexpr float kMass = kCell * kCell / 4;
constexpr float kStiffness = 400;

// Padded, so that one instruction loads it.
struct alignas(16) Node {
  float vx, vy, mass;
};

// The three nodes around a coordinate, along one axis.
struct Stencil {
  int base;
  float offset, weight[3];

  __device__ explicit Stencil(float cells) : base(cells - 0.5f), offset(cells - base) {
    weight[0] = 0.5f * (1.5f - offset) * (1.5f - offset);
    weight[1] = 0.75f - (offset - 1) * (offset - 1);
    weight[2] = 0.5f * (offset - 0.5f) * (offset - 0.5f);
  }
};

extern "C" __global__ void scatter(Node* __restrict__ grid, const float2* __restrict__ position,
                                   const float2* __restrict__ velocity,
                                   const float4* __restrict__ gradient,
                                   const float* __restrict__ volume) {
  const int p = thread_x();
  if (p >= kParticles) return;
  const float2 at = position[p], v = velocity[p];
  const float4 c = gradient[p];
  const Stencil sx(at.x * kSide), sy(at.y * kSide);
  const float pressure = -kTimeStep * 4 * kStiffness * kMass * kSide * kSide * (volume[p] - 1);
  Node* nodes = &grid[sx.base * kSide + sy.base];
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      const float w = sx.weight[a] * sy.weight[b];
      const float px = (a - sx.offset) * kCell, py = (b - sy.offset) * kCell;
      Node& node = nodes[a * kSide + b];
      atomicAdd(&node.vx, w * (kMass * (v.x + c.x * px + c.y * py) + pressure * px));
      atomicAdd(&node.vy, w * (kMass * (v.y + c.z * px + c.w * py) + pressure * py));
      atomicAdd(&node.mass, w * kMass);
    }
  }
}

extern "C" __global__ void update_grid(Node* __restrict__ grid) {
  const int i = thread_y(), j = thread_x();
  if (i >= kSide || j >= kSide) return;
  Node node = grid[i * kSide + j];
  if (node.mass > 0) node.vx /= node.mass, node.vy /= node.mass;
  node.vy -= kTimeStep * 9.8f;
  if ((i < kWall && node.vx < 0) || (i > kSide - kWall && node.vx > 0)) node.vx = 0;
  if ((j < kWall && node.vy < 0) || (j > kSide - kWall && node.vy > 0)) node.vy = 0;
  grid[i * kSide + j] = node;
}

extern "C" __global__ void gather(const Node* __restrict__ grid, float2* __restrict__ position,
                                  float2* __restrict__ velocity, float4* __restrict__ gradient,
                                  float* __restrict__ volume) {
  const int p = thread_x();
  if (p >= kParticles) return;
  const float2 at = position[p];
  const Stencil sx(at.x * kSide), sy(at.y * kSide);
  const Node* nodes = &grid[sx.base * kSide + sy.base];
  float2 v{};
  float4 c{};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      const float w = sx.weight[a] * sy.weight[b];
      const float px = (a - sx.offset) * (4 * kSide), py = (b - sy.offset) * (4 * kSide);
      const Node node = nodes[a * kSide + b];
      v.x += w * node.vx, c.x += w * node.vx * px, c.y += w * node.vx * py;
      v.y += w * node.vy, c.z += w * node.vy * px, c.w += w * node.vy * py;
    }
  }
  position[p] = {at.x + kTimeStep * v.x, at.y + kTimeStep * v.y};
  velocity[p] = v;
  gradient[p] = c;
  volume[p] *= 1 + kTimeStep * (c.x + c.w);
}

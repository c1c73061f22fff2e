// The workloads of baselines/openmp.cpp, and matmul, in plain CUDA C++.
//
//   cuda [--device=N] [WORKLOAD...]    one JSON line each: median seconds and check value
#include <memory>
#include <vector>

#include "benchmarks/cuda/kernels.cuh"
#include "benchmarks/cuda/peer.cuh"

namespace {

using kiln::bench::uniform;

template <class T>
Array<T> stream(int size, std::uint32_t salt) {
  std::vector<T> values(size);
  for (int i = 0; i < size; ++i) values[i] = uniform(i, salt);
  return Array<T>(values);
}

template <class T>
double mean_square(const Array<T>& array) {
  const std::vector<T> values = array.values();
  double sum = 0;
  for (const double x : values) sum += x * x;
  return sum / values.size();
}

constexpr unsigned blocks(int items, int block = kBlock) { return (items + block - 1) / block; }

Result run_triad() {
  constexpr int n = kTriad.n;
  const Array<float> a(n), b = stream<float>(n, 1), c = stream<float>(n, 2);
  const auto step = [&] { triad<<<blocks(n), kBlock, 0, queue>>>(a, b, c); };
  return {median_seconds(kTriad.runs, step), mean_square(a)};
}

Result run_dot() {
  const Array<double> b = stream<double>(kDot.n, 1), c = stream<double>(kDot.n, 2);
  Array<double> total(1);
  double* pinned = nullptr;
  require(cudaHostAlloc(&pinned, sizeof *pinned, cudaHostAllocDefault));
  const std::unique_ptr<double, cudaError_t (*)(void*)> result(pinned, cudaFreeHost);

  // As many blocks as the device runs at once.
  int processors = 0, threads = 0;
  require(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
  require(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, device));
  const auto step = [&] {
    total.clear();
    dot_product<<<processors*(threads / kBlock), kBlock, 0, queue>>>(b, c, total);
    total.read(result.get());
  };
  return {median_seconds(kDot.runs, step), *result};
}

Result run_heat() {
  constexpr int n = kHeat.n;
  const Array<float> v(n * n * n), u = stream<float>(n * n * n, 3);
  const dim3 block(64, 4), grid(blocks(n, block.x), blocks(n, block.y), n - 2);
  const auto step = [&] { heat<<<grid, block, 0, queue>>>(v, u); };
  return {median_seconds(kHeat.runs, step), mean_square(v)};
}

Result run_nbody() {
  constexpr int n = kNbody.n;
  const Array<float> acceleration(3 * n), bodies = stream<float>(4 * n, 4);
  const auto step = [&] {
    nbody<<<blocks(n, kNbodyBlock), kNbodyBlock, 0, queue>>>(acceleration.as<float3>(),
                                                             bodies.as<float4>());
  };
  return {median_seconds(kNbody.runs, step), mean_square(acceleration)};
}

Result run_mandelbrot() {
  constexpr int n = kMandelbrot.n;
  const Array<int> count(n * n);
  // A warp covers 8 x 4 pixels, whose counts differ less than those of 32 in a row.
  const dim3 block(8, 16), grid(blocks(n, block.x), blocks(n, block.y));
  const auto step = [&] { mandelbrot<<<grid, block, 0, queue>>>(count); };
  return {median_seconds(kMandelbrot.runs, step), mean_square(count)};
}

Result run_lognormal() {
  constexpr int n = kLognormal.n;
  const Array<float> out(n), u = stream<float>(n, 5), v = stream<float>(n, 6);
  const auto step = [&] { lognormal<<<blocks(n), kBlock, 0, queue>>>(out, u, v); };
  return {median_seconds(kLognormal.runs, step), mean_square(out)};
}

Result run_mpm() {
  constexpr int n = kParticles;
  std::vector<float2> start(n);
  for (int p = 0; p < n; ++p) {
    start[p] = {0.2f + 0.5f * uniform(p, 7), 0.03f + 0.5f * uniform(p, 8)};
  }
  const Array<float2> position(start), velocity(std::vector(n, float2{0, -2}));
  const Array<float4> gradient(n);
  const Array<float> volume(std::vector(n, 1.f));
  Array<Node> nodes(kSide * kSide);

  cudaGraph_t graph;
  cudaGraphExec_t step;
  const dim3 block(32, 8), grid(blocks(kSide, block.x), blocks(kSide, block.y));
  require(cudaStreamBeginCapture(queue, cudaStreamCaptureModeThreadLocal));
  nodes.clear();
  scatter<<<blocks(n), kBlock, 0, queue>>>(nodes, position, velocity, gradient, volume);
  update_grid<<<grid, block, 0, queue>>>(nodes);
  gather<<<blocks(n), kBlock, 0, queue>>>(nodes, position, velocity, gradient, volume);
  require(cudaStreamEndCapture(queue, &graph));
  require(cudaGraphInstantiateWithFlags(&step, graph, 0));
  const double seconds = median_seconds(kMpm.runs, [&] { require(cudaGraphLaunch(step, queue)); });
  require(cudaGraphExecDestroy(step));
  require(cudaGraphDestroy(graph));

  double sum = 0;
  for (const float2 p : position.values()) sum += double{p.y} * p.y;
  return {seconds, sum / n};
}

Result run_launch() {
  const Array<float> y(kLaunchElements);
  const auto step = [&] {
    for (int i = 0; i < kLaunch.n; ++i) bump<<<blocks(kLaunchElements), kBlock, 0, queue>>>(y);
  };
  return {median_seconds(kLaunch.runs, step) / kLaunch.n, mean_square(y)};
}

Result run_matmul() {
  constexpr int n = kMatmul.n;
  const Array<float> c(n * n), a(kiln::bench::matmul_factor(n, 24)),
      b(kiln::bench::matmul_factor(n, 25));
  const dim3 block(kMatmulTile, kMatmulTile), grid(n / kMatmulTile, n / kMatmulTile);
  const auto step = [&] { matmul<<<grid, block, 0, queue>>>(c, a, b); };
  return {median_seconds(kMatmul.runs, step), mean_square(c)};
}

}  // namespace

int main(int argc, char** argv) {
  return run_peer({{"triad", run_triad},
                   {"dot", run_dot},
                   {"heat", run_heat},
                   {"nbody", run_nbody},
                   {"mandelbrot", run_mandelbrot},
                   {"lognormal", run_lognormal},
                   {"mpm", run_mpm},
                   {"launch", run_launch},
                   {"matmul", run_matmul}},
                  argc, argv);
}

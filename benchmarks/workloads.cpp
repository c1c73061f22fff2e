#include "benchmarks/workloads.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <kiln/kernel/mat.hpp>
#include <map>
#include <vector>

#include "benchmarks/references.hpp"
#include "benchmarks/sparse.hpp"
#include "benchmarks/status.hpp"
#include "benchmarks/tensors.hpp"

namespace kiln::bench {
namespace {

// A workload that is one launch, checked by the mean square of its first argument.
template <class T, class... Inputs>
Instance one_launch(const Executor& executor, const Kernel& kernel, const Range& range,
                    const Tensor& output, const Inputs&... inputs) {
  return {[=] {
            kernel.launch(range, output, inputs...);
            executor.wait();
          },
          [=] { return mean_square<T>(output); }};
}

Instance triad(const Executor& executor, const Module& module, int n) {
  return one_launch<float>(executor, module.kernel("triad"), {n}, executor.zeros<float>({n}),
                           stream<float>(executor, {n}, 1), stream<float>(executor, {n}, 2));
}

Instance dot(const Executor& executor, const Module& module, int n) {
  const Kernel kernel = module.kernel("dot_product");
  const Tensor b = stream<double>(executor, {n}, 1);
  const Tensor c = stream<double>(executor, {n}, 2);
  const Tensor total = executor.zeros<double>({});
  return {[=] {
            total.fill(0.0);
            kernel.launch({n}, b, c, total);
            total.item<double>();
          },
          [=] { return total.item<double>(); }};
}

Instance heat(const Executor& executor, const Module& module, int n) {
  return one_launch<float>(executor, module.kernel("heat"), Range({1, 1, 1}, {n - 1, n - 1, n - 1}),
                           executor.zeros<float>({n, n, n}), stream<float>(executor, {n, n, n}, 3));
}

Instance nbody(const Executor& executor, const Module& module, int n) {
  return one_launch<float>(executor, module.kernel("nbody"), {n}, executor.zeros<float>({n, 3}),
                           stream<float>(executor, {n, 4}, 4), n);
}

Instance mandelbrot(const Executor& executor, const Module& module, int n) {
  return one_launch<int>(executor, module.kernel("mandelbrot"), {n, n}, executor.zeros<int>({n, n}),
                         n, kEscapeLimit);
}

Instance lognormal(const Executor& executor, const Module& module, int n) {
  return one_launch<float>(executor, module.kernel("lognormal"), {n}, executor.zeros<float>({n}),
                           stream<float>(executor, {n}, 5), stream<float>(executor, {n}, 6));
}

Instance mpm(const Executor& executor, const Module& module, int side) {
  using Vec2 = Vec<float, 2>;
  const int n = side * side;
  const float dt = mpm_time_step(side);
  std::vector<Vec2> start(n);
  for (int p = 0; p < n; ++p) {
    start[p] = {0.2f + 0.5f * uniform(p, 7), 0.03f + 0.5f * uniform(p, 8)};
  }
  const Tensor position = executor.upload(start);
  const Tensor velocity = executor.upload(std::vector(n, Vec2(0, -2)));
  const Tensor gradient = executor.zeros<Mat<float, 2>>({n});
  const Tensor volume = executor.upload(std::vector(n, 1.0f));
  const Tensor grid = executor.empty<Vec<float, 3>>({side, side});

  const Recording step = executor.record([&] {
    grid.fill(0.0f);
    module.kernel("scatter").launch({n}, grid, position, velocity, gradient, volume, side, dt);
    module.kernel("update_grid").launch({side, side}, grid, side, dt);
    module.kernel("gather").launch({n}, grid, position, velocity, gradient, volume, side, dt);
  });
  return {[=] {
            step.replay();
            executor.wait();
          },
          [=] {
            double sum = 0;
            for (const Vec2& p : position.to_vector<Vec2>()) sum += double{p[1]} * p[1];
            return sum / n;
          }};
}

Instance launch(const Executor& executor, const Module& module, int launches) {
  const Kernel bump = module.kernel("bump");
  const Tensor y = executor.zeros<float>({kLaunchElements});
  return {[=] {
            for (int i = 0; i < launches; ++i) bump.launch({kLaunchElements}, y);
            executor.wait();
          },
          [=] { return mean_square<float>(y); }, launches};
}

std::vector<std::string> choices_in(const Module& module) {
  std::vector<std::string> choices;
  for (const Signature& signature : module.kernels()) {
    for (const Entry& entry : module.kernel(signature.name).entries()) {
      for (const std::string& note : entry.notes) choices.push_back(entry.kernel + ": " + note);
    }
  }
  return choices;
}

constexpr KernelFile kArrays = KernelFile::arrays;

// Quick sizes are no multiples of a vector's width, so that they reach the ends of loops too.
// That of mandelbrot has no pixel so near the set's edge that rounding moves its count far.
constexpr std::array<Workload, 9> kWorkloads{{
    {"triad", kArrays, triad, {1 << 25, 21}, 4.83305401, {4099, 3}, reference::triad},
    {"dot", kArrays, dot, {1 << 24, 21}, 4194658.15, {4099, 3}, reference::dot},
    {"heat", kArrays, heat, {256, 21}, 0.262039142, {21, 3}, reference::heat, 3},
    {"nbody", kArrays, nbody, {8192, 11}, 16292682.7, {131, 3}, reference::nbody, 2},
    {"mandelbrot", kArrays, mandelbrot, {2048, 7}, 16144.8982, {21, 3}, reference::mandelbrot, 2},
    {"lognormal", kArrays, lognormal, {1 << 22, 21}, 1.1332182, {4099, 3}, reference::lognormal},
    {"mpm", KernelFile::mpm, mpm, {256, 301}, 0.0686410159, {30, 31}, reference::mpm, 2},
    {"sparse", KernelFile::sparse, sparse, kSparseFull, kSparseCheck, kSparseQuick,
     reference::sparse},
    {"launch", kArrays, launch, {1000, 11}, 144000000, {10, 3}, reference::launch},
}};

}  // namespace

bool agrees(double check, double expected) {
  return std::abs(check / expected - 1) <= kCheckTolerance;
}

double Workload::expected(bool is_quick) const {
  if (is_quick) return reference(quick);
  if (full_check) return *full_check;
  static std::map<std::string_view, double> known;
  if (!known.contains(name)) known[name] = reference(full);
  return known[name];
}

std::span<const Workload> workloads() { return kWorkloads; }

const Workload& find_workload(std::string_view name) {
  std::string names;
  for (const std::span<const Workload> group :
       {workloads(), algorithm_workloads(), extra_workloads()}) {
    for (const Workload& workload : group) {
      if (workload.name == name) return workload;
      names += fmt::format(" {}", workload.name);
    }
  }
  throw Failure(Status::usage, "no workload is named '{}'; there are:{}", name, names);
}

Measurement measure(const Workload& workload, const Executor& executor, Settings settings,
                    bool is_quick) {
  return measure(workload, executor, settings, is_quick ? workload.quick : workload.full);
}

Measurement measure(const Workload& workload, const Executor& executor, Settings settings,
                    Size size) {
  const Module module = open_module(executor, workload.kernels, settings);
  const Instance instance = workload.prepare(executor, module, size.n);
  instance.run();
  std::vector<double> times(size.runs);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    instance.run();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return {times[size.runs / 2] / instance.repeats, instance.check(), choices_in(module)};
}

}  // namespace kiln::bench

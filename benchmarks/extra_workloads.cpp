// Kernels of other kinds than the peers have. They show whether the compiler's gains are general.
#include <kiln/kernel/vec.hpp>

#include "benchmarks/extra_inputs.hpp"
#include "benchmarks/references.hpp"
#include "benchmarks/sparse.hpp"
#include "benchmarks/tensors.hpp"
#include "benchmarks/workloads.hpp"

namespace kiln::bench {
namespace {

template <class T, class Launches>
Instance checked_by(const Tensor& output, const Executor& executor, const Launches& launches) {
  return {[=] {
            launches();
            executor.wait();
          },
          [=] { return mean_square<T>(output, check_weight); }};
}

Instance raymarch(const Executor& executor, const Module& module, int n) {
  const Tensor image = executor.zeros<float>({n, n});
  return checked_by<float>(image, executor,
                           [=] { module.kernel("raymarch").launch({n, n}, image, n); });
}

Instance histogram(const Executor& executor, const Module& module, int n) {
  const Tensor counts = executor.zeros<int>({kHistogramBins});
  const Tensor samples = stream<float>(executor, {n}, 11);
  return checked_by<int>(counts, executor, [=] {
    counts.fill(0);
    module.kernel("histogram").launch({n}, counts, samples);
  });
}

Instance lbm(const Executor& executor, const Module& module, int n) {
  const Tensor next = executor.zeros<float>({9, n, n});
  const Tensor now = stream<float>(executor, {9, n, n}, 12);
  const Tensor solid = executor.upload(solid_cells(n)).reshape({n, n});
  return checked_by<float>(
      next, executor, [=] { module.kernel("lbm").launch({n, n}, next, now, solid, kRelaxation); });
}

Instance spmv(const Executor& executor, const Module& module, int n) {
  const SparsePattern pattern(n);
  const Tensor starts = executor.upload(pattern.starts);
  const Tensor columns = executor.upload(pattern.columns);
  const Tensor values = stream<float>(executor, {columns.size()}, 15);
  const Tensor x = stream<float>(executor, {n}, 16);
  const Tensor y = executor.zeros<float>({n});
  return checked_by<float>(
      y, executor, [=] { module.kernel("spmv").launch({n}, y, starts, columns, values, x); });
}

Instance sph(const Executor& executor, const Module& module, int side) {
  const Cloud cloud(side);
  const int n = side * side * side;
  std::vector<Vec<float, 3>> points;
  points.reserve(n);
  for (const auto& [x, y, z] : cloud.positions) points.emplace_back(x, y, z);
  const Tensor position = executor.upload(points);
  const Tensor count = executor.upload(cloud.counts);
  const Tensor lists = executor.upload(cloud.neighbours).reshape({n, Cloud::kListLength});
  const Tensor density = executor.zeros<float>({n});
  const Tensor force = executor.zeros<float>({n, 3});
  return checked_by<float>(force, executor, [=] {
    module.kernel("sph_density").launch({n}, density, position, count, lists, Cloud::kRadius);
    module.kernel("sph_force").launch({n}, force, density, position, count, lists, Cloud::kRadius);
  });
}

constexpr KernelFile kExtra = KernelFile::extra;

constexpr std::array<Workload, 6> kExtraWorkloads{{
    {"raymarch", kExtra, raymarch, {384, 7}, std::nullopt, {21, 3}, reference::raymarch, 2},
    {"histogram", kExtra, histogram, {1 << 22, 11}, std::nullopt, {4099, 3}, reference::histogram},
    {"lbm", kExtra, lbm, {768, 11}, std::nullopt, {21, 3}, reference::lbm, 2},
    {"spmv", kExtra, spmv, {1 << 18, 11}, std::nullopt, {1031, 3}, reference::spmv},
    {"sph", kExtra, sph, {40, 11}, std::nullopt, {7, 3}, reference::sph, 3},
    {"sparse_wide", KernelFile::sparse, sparse_wide, kSparseFull, kSparseCheck, kSparseQuick,
     reference::sparse},
}};

}  // namespace

std::span<const Workload> extra_workloads() { return kExtraWorkloads; }

}  // namespace kiln::bench

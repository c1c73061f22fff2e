// The built-in scan and sort, and a kernel with a group.
#include <algorithm>
#include <kiln/algorithms.hpp>
#include <utility>

#include "benchmarks/algorithm_problem.hpp"
#include "benchmarks/workloads.hpp"

namespace kiln::bench {
namespace {

using Integers = std::vector<std::uint32_t>;

Instance scan(const Executor& executor, const Module& /*module*/, int n) {
  const Tensor in = executor.upload(scan_input(n));
  const Tensor out = executor.zeros<std::uint32_t>({n});
  return {[=] {
            exclusive_scan(out, in);
            executor.wait();
          },
          [=] { return order_check(out.to_vector<std::uint32_t>()); }};
}

// Each run starts by copying the unsorted pairs, as those of the peers do.
Instance sort_pairs(const Executor& executor, const Module& /*module*/, int n) {
  const Tensor first_keys = executor.upload(sort_keys(n));
  const Tensor first_values = executor.upload(sort_values(n));
  const Tensor keys = executor.empty<std::uint32_t>({n});
  const Tensor values = executor.empty<std::uint32_t>({n});
  return {[=] {
            keys.copy_from(first_keys);
            values.copy_from(first_values);
            sort(keys, values);
            executor.wait();
          },
          [=] {
            return sort_check(keys.to_vector<std::uint32_t>(), values.to_vector<std::uint32_t>());
          }};
}

Instance matmul(const Executor& executor, const Module& module, int n) {
  const Kernel kernel = module.kernel("matmul");
  const Tensor a = executor.upload(matmul_factor(n, 24), {n, n});
  const Tensor b = executor.upload(matmul_factor(n, 25), {n, n});
  const Tensor c = executor.zeros<float>({n, n});
  return {[=] {
            kernel.launch({n, n}, c, a, b);
            executor.wait();
          },
          [=] { return matmul_check(c.to_vector<float>()); }};
}

double scan_reference(Size size) {
  Integers values = scan_input(size.n);
  std::uint32_t sum = 0;
  for (std::uint32_t& value : values) value = std::exchange(sum, sum + value);
  return order_check(values);
}

double sort_reference(Size size) {
  Integers keys = sort_keys(size.n);
  Integers values(keys.size());
  std::vector<std::uint64_t> pairs(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) pairs[i] = (std::uint64_t{keys[i]} << 32U) | i;
  std::ranges::sort(pairs);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = static_cast<std::uint32_t>(pairs[i] >> 32U);
    values[i] = static_cast<std::uint32_t>(pairs[i]);
  }
  return sort_check(keys, values);
}

double matmul_reference(Size size) {
  const auto n = static_cast<std::size_t>(size.n);
  const std::vector<float> a = matmul_factor(size.n, 24);
  const std::vector<float> b = matmul_factor(size.n, 25);
  std::vector<float> c(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t j = 0; j < n; ++j) c[(i * n) + j] += a[(i * n) + k] * b[(k * n) + j];
    }
  }
  return matmul_check(c);
}

constexpr KernelFile kMatmul = KernelFile::matmul;

constexpr std::array<Workload, 3> kAlgorithmWorkloads{{
    {"scan", kMatmul, scan, kScanFull, std::nullopt, {4099, 3}, scan_reference},
    {"sort", kMatmul, sort_pairs, kSortFull, std::nullopt, {1999, 1}, sort_reference},
    {"matmul", kMatmul, matmul, kMatmulFull, std::nullopt, {32, 3}, matmul_reference, 3},
}};

}  // namespace

std::span<const Workload> algorithm_workloads() { return kAlgorithmWorkloads; }

}  // namespace kiln::bench

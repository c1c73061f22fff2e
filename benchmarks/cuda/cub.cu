// Scan and sort by CUB, the CUDA Toolkit's library for them.
//
//   cub [--device=N] [WORKLOAD...]    one JSON line each: median seconds and check value
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "benchmarks/algorithm_problem.hpp"
#include "benchmarks/cuda/peer.cuh"

namespace {

using namespace kiln::bench;
using Words = Array<std::uint32_t>;

// `run` takes scratch memory and its size. Given none, it only sets the size.
template <class Run>
double time_with_scratch(int runs, Run run) {
  std::size_t bytes = 0;
  require(run(nullptr, bytes));
  const Array<char> scratch(bytes);
  return median_seconds(runs, [&] { require(run(scratch.as<void>(), bytes)); });
}

Result run_scan() {
  constexpr int n = kScanFull.n;
  const Words in(scan_input(n)), out(n);
  const double seconds = time_with_scratch(kScanFull.runs, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, in.as<const std::uint32_t>(),
                                         out.as<std::uint32_t>(), n, queue);
  });
  return {seconds, order_check(out.values())};
}

// It sorts from one array into another, so it needs no copy of the unsorted pairs.
Result run_sort() {
  constexpr int n = kSortFull.n;
  const Words first_keys(sort_keys(n)), first_values(sort_values(n)), keys(n), values(n);
  const double seconds = time_with_scratch(kSortFull.runs, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(
        scratch, bytes, first_keys.as<const std::uint32_t>(), keys.as<std::uint32_t>(),
        first_values.as<const std::uint32_t>(), values.as<std::uint32_t>(), n, 0, 32, queue);
  });
  return {seconds, sort_check(keys.values(), values.values())};
}

}  // namespace

int main(int argc, char** argv) {
  return run_peer({{"scan", run_scan}, {"sort", run_sort}}, argc, argv);
}

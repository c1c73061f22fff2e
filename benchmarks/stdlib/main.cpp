// The CPU's peers of scan and sort: a parallel copy, and libstdc++'s parallel stable_sort.
//
//   stdlib scan|sort    one JSON line: median seconds and check value
#include <omp.h>

#include <cstring>
#include <parallel/algorithm>
#include <string_view>
#include <utility>

#include "benchmarks/algorithm_problem.hpp"
#include "benchmarks/peer_program.hpp"

namespace {

using namespace kiln::bench;
using Words = std::vector<std::uint32_t>;

// Each thread's share is one memcpy, which bypasses the caches where the C library finds that pays.
template <class T>
void copy_by_memcpy(std::vector<T>& to, const std::vector<T>& from) {
#pragma omp parallel
  {
    const std::size_t first = from.size() * omp_get_thread_num() / omp_get_num_threads();
    const std::size_t end = from.size() * (omp_get_thread_num() + 1) / omp_get_num_threads();
    std::memcpy(&to[first], &from[first], (end - first) * sizeof(T));
  }
}

void copy_by_loop(Words& to, const Words& from) {
  const std::size_t count = from.size();
#pragma omp parallel for simd
  for (std::size_t i = 0; i < count; ++i) to[i] = from[i];
}

// The time is that of the faster copy alone. The scan afterwards only checks it.
void run_copy() {
  const Words in = scan_input(kScanFull.n);
  Words out(in.size());
  const double seconds = std::min(median_seconds(kScanFull.runs, [&] { copy_by_memcpy(out, in); }),
                                  median_seconds(kScanFull.runs, [&] { copy_by_loop(out, in); }));
  std::uint32_t sum = 0;
  for (std::uint32_t& value : out) value = std::exchange(sum, sum + value);
  print_result("scan", seconds, order_check(out));
}

void run_sort() {
  struct Pair {
    std::uint32_t key;
    std::uint32_t value;
  };
  Words keys = sort_keys(kSortFull.n);
  Words values = sort_values(kSortFull.n);
  std::vector<Pair> unsorted(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) unsorted[i] = {keys[i], values[i]};
  std::vector<Pair> pairs(unsorted.size());
  const double seconds = median_seconds(kSortFull.runs, [&] {
    copy_by_memcpy(pairs, unsorted);
    __gnu_parallel::stable_sort(pairs.begin(), pairs.end(),
                                [](const Pair& a, const Pair& b) { return a.key < b.key; });
  });
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = pairs[i].key;
    values[i] = pairs[i].value;
  }
  print_result("sort", seconds, sort_check(keys, values));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view workload = argc == 2 ? argv[1] : "";
  if (workload != "scan" && workload != "sort") {
    std::fputs("usage: stdlib scan|sort\n", stderr);
    return 2;
  }
  workload == "scan" ? run_copy() : run_sort();
}

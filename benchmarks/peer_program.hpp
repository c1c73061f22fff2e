// What the peers of scan, sort and matmul share: timing, and the line that kiln-bench reads.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

namespace kiln::bench {

/// Runs `step` once to warm up and `runs` times more.
template <class Step>
double median_seconds(int runs, Step step) {
  step();
  std::vector<double> times(runs);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    step();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[runs / 2];
}

inline void print_result(const char* workload, double seconds, double check) {
  std::printf("{\"workload\": \"%s\", \"seconds\": %.6g, \"check\": %.9g}\n", workload, seconds,
              check);
}

}  // namespace kiln::bench

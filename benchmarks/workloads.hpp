// The workloads of baselines/openmp.cpp, written with Kiln.
#pragma once

#include <functional>
#include <kiln/executor.hpp>
#include <span>
#include <string_view>

#include "benchmarks/modules.hpp"
#include "benchmarks/problem.hpp"

namespace kiln::bench {

/// A workload whose inputs are on the device.
struct Instance {
  std::function<void()> run;      ///< What is timed. It ends with a wait.
  std::function<double()> check;  ///< A value that depends on every result so far.
  int repeats = 1;                ///< The time of a run is divided by this.
};

struct Workload {
  std::string_view name;
  KernelFile kernels;
  Instance (*prepare)(const Executor& executor, const Module& module, int n);
  Size full;
  double full_check;  ///< What openmp.cpp prints.
  Size quick;
  double (*reference)(Size size);

  /// Whether `check` is within kCheckTolerance of the right value, which NaN never is.
  bool accepts(double check, bool is_quick) const;
  double expected(bool is_quick) const { return is_quick ? reference(quick) : full_check; }
};

/// The relative error that a check value may have.
inline constexpr double kCheckTolerance = 1e-4;

std::span<const Workload> workloads();

/// Throws a usage Failure that lists the names, if there is none of this one.
const Workload& find_workload(std::string_view name);

struct Measurement {
  double seconds;  ///< The median run.
  double check;
};

Measurement measure(const Workload& workload, const Executor& executor, Settings settings,
                    bool is_quick);

}  // namespace kiln::bench

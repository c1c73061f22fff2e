// The workloads of baselines/openmp.cpp and more, written with Kiln.
#pragma once

#include <functional>
#include <kiln/executor.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/modules.hpp"
#include "benchmarks/problem.hpp"

namespace kiln::bench {

/// A workload whose inputs are on the device.
struct Instance {
  std::function<void()> run;      ///< What is timed. It ends with a wait.
  std::function<double()> check;  ///< A value that depends on every result so far.
  int repeats = 1;                ///< The time of a run is divided by this.
};

/// The relative error that a check value may have.
inline constexpr double kCheckTolerance = 1e-4;

/// Whether `check` is within kCheckTolerance of `expected`, which NaN never is.
bool agrees(double check, double expected);

struct Workload {
  std::string_view name;
  KernelFile kernels;
  Instance (*prepare)(const Executor& executor, const Module& module, int n);
  Size full;
  std::optional<double> full_check;  ///< What openmp.cpp prints, if it has the workload.
  Size quick;
  double (*reference)(Size size);
  int power = 1;  ///< The work grows as this power of Size::n.

  double expected(bool is_quick) const;
  bool accepts(double check, bool is_quick) const { return agrees(check, expected(is_quick)); }
};

/// Those that the peers have too.
std::span<const Workload> workloads();
/// Scan, sort and matmul, which have peers of their own.
std::span<const Workload> algorithm_workloads();
/// Those that only Kiln has.
std::span<const Workload> extra_workloads();

/// Throws a usage Failure that lists the names, if there is none of this one.
const Workload& find_workload(std::string_view name);

struct Measurement {
  double seconds;  ///< The median run.
  double check;
  std::vector<std::string> choices;  ///< What the compiler chose for the kernels that ran.
};

Measurement measure(const Workload& workload, const Executor& executor, Settings settings,
                    bool is_quick);
Measurement measure(const Workload& workload, const Executor& executor, Settings settings,
                    Size size);

}  // namespace kiln::bench

// Kiln's times over others', and the targets set for them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/results.hpp"

namespace kiln::bench {

/// One time over another, on each workload where both were right.
struct Ratios {
  std::string label;
  std::map<std::string, double> by_workload;
  std::optional<double> most_each;    ///< The target for every workload.
  std::optional<double> most_mean;    ///< The target for geometric_mean().
  std::optional<double> most_sparse;  ///< The target for `sparse`, in place of `most_each`.

  /// It leaves out `launch`, which times no kernel, and `sparse`, which has targets of its own.
  std::optional<double> geometric_mean() const;
  /// Those of its workloads, and "geomean", that are above their target.
  std::vector<std::string> missed() const;
};

/// Kiln's time with `settings` over the fastest peer's, the better OpenMP's, and each peer's.
std::vector<Ratios> ratios_to_peers(const Results& results, std::string_view settings);

/// What bounds checks cost, what lanes gain, and what a wider domain costs, where both sides were
/// measured.
std::vector<Ratios> ratios_between_settings(const Results& results);

}  // namespace kiln::bench

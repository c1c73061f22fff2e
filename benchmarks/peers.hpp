// The programs of benchmarks/baselines/, which run the same workloads without Kiln.
#pragma once

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/options.hpp"
#include "benchmarks/process.hpp"
#include "benchmarks/workloads.hpp"

namespace kiln::bench {

struct Peer {
  std::string name;
  Words command;
  Words only;  ///< Its workloads, if it does not have all of workloads().

  bool runs(std::string_view workload) const;
  /// Throws a Failure if the program fails or prints no result.
  Measurement measure(std::string_view workload) const;
};

/// Why `python` cannot import `package`, or nothing if it can.
std::string why_not_importable(const std::string& python, const std::string& package);

/// The peers to run beside `device`: by default its own if it has any, and else the CPU's. Says on
/// `log` which are absent and why, and throws a Failure if one that --peers names is.
std::vector<Peer> find_peers(const Options& options, const DeviceInfo& device, std::ostream& log);

}  // namespace kiln::bench

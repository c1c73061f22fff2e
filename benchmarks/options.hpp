// The command line of kiln-bench.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "benchmarks/modules.hpp"

namespace kiln::bench {

struct Options {
  std::string device = "auto";
  std::vector<std::string> workloads;
  std::vector<Settings> settings;
  int rounds = 0;
  bool quick = false;
  bool json = false;
  bool scalar = false;
  bool scaling = false;
  bool calls = false;
  bool link = false;

  bool compare = false;
  std::vector<std::string> peers;  ///< Empty means all that are installed.
  std::string python = "python3";
  std::string peer_dir;

  std::optional<std::string> baseline;
  double tolerance = 0.15;

  bool startup = false;
  bool compares_all = false;  ///< --compare, with no choice of workloads or peers.
  std::string probe;          ///< Set in the processes that --startup measures.
};

/// Fills in every default. Returns nothing once it has printed help, and throws a usage Failure.
std::optional<Options> parse_options(std::vector<std::string> arguments, std::ostream& out);

}  // namespace kiln::bench

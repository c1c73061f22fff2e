#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "benchmarks/status.hpp"

namespace kiln::bench {

/// All of kiln-bench, given the arguments after its name. Figures go to `out`, and the rest to
/// `log`.
Status run(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& log);

}  // namespace kiln::bench

// What packed functions and graphs cost, beside the plainest way to do the same.
#pragma once

#include <ostream>

#include "benchmarks/options.hpp"

namespace kiln::bench {

/// Prints its figures. Throws a Failure for a wrong result.
void measure_calls(const Options& options, std::ostream& out);

}  // namespace kiln::bench

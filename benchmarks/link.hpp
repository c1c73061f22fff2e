// What a remote device's connection costs, beside a bare socket on this machine's loopback.
#pragma once

#include <ostream>

#include "benchmarks/options.hpp"

namespace kiln::bench {

/// Prints its figures. Throws a Failure for a wrong result, or a device that is not remote.
void measure_link(const Options& options, std::ostream& out);

}  // namespace kiln::bench

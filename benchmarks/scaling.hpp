// How a workload's time changes with threads and with size.
#pragma once

#include <ostream>

#include "benchmarks/options.hpp"

namespace kiln::bench {

/// Times each workload on one thread, on two, and on two with ten times the work. The device must
/// be the CPU. Throws a Failure on a wrong answer.
void measure_scaling(const Options& options, std::ostream& out);

}  // namespace kiln::bench

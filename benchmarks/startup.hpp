// Start-up time and peak memory, each measured in a new process.
#pragma once

#include <ostream>
#include <vector>

#include "benchmarks/options.hpp"
#include "benchmarks/results.hpp"

namespace kiln::bench {

/// Measures Kiln and, where it is installed, Taichi. Throws a Failure if Kiln loads its compiler
/// on a warm cache.
std::vector<StartupFigure> measure_startup(const Options& options, std::ostream& log);

/// The body of a measured process: runs one step of the workload `options.probe`, and reports.
void run_probe(const Options& options, std::ostream& out);

}  // namespace kiln::bench

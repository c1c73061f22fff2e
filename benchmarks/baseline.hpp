// An earlier run, against which this one must not be slower.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/options.hpp"
#include "benchmarks/results.hpp"

namespace kiln::bench {

/// Reads the file of --baseline. Refuses it, with a Failure, unless it was made under the same
/// conditions and holds a right answer for every figure that `options` asks for.
Results read_baseline(const Options& options, const Conditions& conditions);

/// A sentence for each of Kiln's results that is more than `tolerance` slower than the baseline.
std::vector<std::string> find_slowdowns(const Results& results, const Results& baseline,
                                        double tolerance);

}  // namespace kiln::bench

// Printing what was measured.
#pragma once

#include <ostream>
#include <string_view>
#include <vector>

#include "benchmarks/results.hpp"

namespace kiln::bench {

/// Times and, where peers ran, the ratio to each of Kiln's time with `settings`, and with
/// the default ones.
void print_tables(const Results& results, std::string_view settings, std::ostream& out);
void print_json(const Results& results, std::string_view settings, std::ostream& out);

/// What the compiler chose for each workload's kernels, where it was free to.
void print_choices(const Results& results, std::ostream& out);

void print_startup_table(const std::vector<StartupFigure>& figures, std::ostream& out);

}  // namespace kiln::bench

// A rough model of what lanes gain, and of how many to use.
#pragma once

#include "compiler/cpu/lanes/plan.hpp"

namespace kiln::compiler::lanes {

struct Estimate {
  double speedup = 0;  ///< Over one item at a time.
  /// What takes most of a pack's time, in words.
  const char* burden = "";
};

/// With `ragged`, a pack may start with some lanes inactive.
Estimate estimate(const Plan& plan, unsigned lanes, bool ragged);

/// 32 or 64: the size of most numbers that the item computes with.
unsigned usual_bits(const Plan& plan);

/// One register's worth, or several where a short chain of results would leave the CPU waiting.
unsigned best_width(const Plan& plan);

}  // namespace kiln::compiler::lanes

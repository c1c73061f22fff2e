#pragma once

#include "compiler/cpu/lanes/shapes.hpp"

namespace kiln::compiler::lanes {

/// LLVM turns `c ? a[i] : b[i]` into one load from a chosen address, which lanes could only gather.
/// This turns such loads back into one for each choice. Returns whether there were any, in which
/// case `flow` and `shapes` are out of date.
bool split_chosen_loads(const Flow& flow, const Shapes& shapes);

}  // namespace kiln::compiler::lanes

// The pack's code for a whole item. Branches and loops become masks only where lanes may part.
#pragma once

#include "compiler/cpu/lanes/failures.hpp"

namespace kiln::compiler::lanes {

/// Runs the item for the pack's active lanes. Its parameters and local arrays must have runs.
void emit_item(Pack& pack, Failures& failures);

}  // namespace kiln::compiler::lanes

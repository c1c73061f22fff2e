// The pack's code for loads, stores and private sums.
#pragma once

#include "compiler/cpu/lanes/pack.hpp"

namespace kiln::compiler::lanes {

/// An inactive lane's address is never touched.
void emit_accesses(Pack& pack, const Neighbours& group);

}  // namespace kiln::compiler::lanes

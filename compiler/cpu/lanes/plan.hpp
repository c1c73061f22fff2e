// All that is known about an item before any vector code is made for it.
#pragma once

#include "compiler/cpu/lanes/neighbours.hpp"

namespace kiln::compiler::lanes {

struct Plan {
  /// `along` is the item's index on the last axis, and `level` that of x86-64.
  Plan(llvm::Function& prepared, const Locals& memories, llvm::Argument& index, int x86_level)
      : item(prepared),
        locals(memories),
        along(index),
        level(x86_level),
        flow(prepared),
        shapes(flow, memories, index),
        groups(flow, shapes) {}

  unsigned register_bits() const { return level <= 2 ? 128 : 64U << (level - 1); }
  bool has_mask_registers() const { return level == 4; }

  llvm::Function& item;
  const Locals& locals;
  llvm::Argument& along;
  int level;
  Flow flow;
  Shapes shapes;
  NeighbourGroups groups;
};

}  // namespace kiln::compiler::lanes

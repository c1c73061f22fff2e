// Checks that can be made once for a whole row.
#pragma once

#include "compiler/cpu/lanes/shapes.hpp"

namespace kiln::compiler::lanes {

struct Hoisted {
  /// Whether none of those checks fails for the items from the index to `last_lane` past it.
  llvm::Value* pass = nullptr;
  int count = 0;
};

/// Removes the checks that every item makes and that compare an affine index with a limit, or that
/// are the same for all. Their tests go to `builder`, in terms of `arguments` for the item's
/// parameters.
Hoisted hoist_checks(const Flow& flow, const Shapes& shapes, llvm::IRBuilder<>& builder,
                     llvm::ArrayRef<llvm::Value*> arguments, llvm::Value* last_lane);

}  // namespace kiln::compiler::lanes

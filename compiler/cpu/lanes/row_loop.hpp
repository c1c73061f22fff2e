// The loop that runs a row pack after pack.
#pragma once

#include "compiler/cpu/lanes/plan.hpp"
#include "image/argument_layout.hpp"

namespace kiln::compiler::lanes {

struct Reduction {
  const Slot* slot;
  llvm::Argument* parameter;  ///< The item's.
};

struct PackChoice {
  unsigned lanes = 1;
  /// The fewest items that are worth a pack. If it is `lanes`, packs need no mask to start with.
  unsigned fewest = 1;
  /// Full packs get code of their own, with no mask.
  bool masks_only_the_end = false;
};

/// Writes the rest of Packs::function from where `builder` is. Its reports are lowered.
void emit_row_loop(llvm::IRBuilder<>& builder, const Plan& plan, PackChoice choice,
                   llvm::ArrayRef<Reduction> reductions);

}  // namespace kiln::compiler::lanes

#pragma once

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace kiln::compiler {

/// Whether every work item that does not fail runs `instruction`.
inline bool is_certain(const llvm::Instruction& instruction,
                       const llvm::DominatorTree& dominators) {
  return llvm::all_of(*instruction.getFunction(), [&](const llvm::BasicBlock& block) {
    return !llvm::isa<llvm::ReturnInst>(block.getTerminator()) ||
           dominators.dominates(instruction.getParent(), &block);
  });
}

}  // namespace kiln::compiler

#include "compiler/cpu/item_cost.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Operator.h>

namespace kiln::compiler {

ItemCost estimate_cost(const llvm::Function& item) {
  ItemCost cost;
  for (const llvm::Instruction& instruction : llvm::instructions(item)) {
    if (llvm::isa<llvm::UnreachableInst>(instruction.getParent()->getTerminator()) ||
        llvm::isa<llvm::GetElementPtrInst, llvm::PHINode>(instruction) ||
        instruction.isLifetimeStartOrEnd()) {
      continue;
    }
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const bool slow = instruction.isAtomic() ||
                      (call != nullptr && call->getIntrinsicID() != llvm::Intrinsic::fma);
    cost.instructions += slow ? kSlowInstruction : 1;
    if (llvm::isa<llvm::FPMathOperator>(instruction)) ++cost.float_operations;
  }
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(item, back_edges);
  cost.has_loops = !back_edges.empty();
  if (cost.has_loops) cost.instructions *= kAssumedTrips;
  return cost;
}

}  // namespace kiln::compiler

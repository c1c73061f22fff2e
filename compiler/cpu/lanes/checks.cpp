#include "compiler/cpu/lanes/checks.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/item.hpp"

namespace kiln::compiler::lanes {
namespace {

using llvm::BasicBlock;
using llvm::Value;

constexpr const char* kCheckFunction = "kiln.check";

bool calls(const llvm::Instruction* instruction, llvm::StringRef name) {
  const auto* call = llvm::dyn_cast_or_null<llvm::CallInst>(instruction);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

llvm::CallInst* failure_in(BasicBlock& block) {
  llvm::Instruction* last = block.getTerminator()->getPrevNode();
  return calls(last, kFailFunction) ? llvm::cast<llvm::CallInst>(last) : nullptr;
}

void replace_by_check(llvm::CallInst& failure, Value* fails) {
  llvm::IRBuilder<> builder(&failure);
  std::vector<Value*> arguments{fails};
  llvm::append_range(arguments, failure.args());
  builder.CreateCall(
      failure.getModule()->getOrInsertFunction(
          kCheckFunction, llvm::FunctionType::get(builder.getVoidTy(), {fails->getType()}, true)),
      arguments);
  failure.eraseFromParent();
}

// Where `from` goes if not to `failing`. Null if it has no choice.
BasicBlock* alternative(BasicBlock& from, const BasicBlock& failing) {
  for (BasicBlock* next : llvm::successors(&from)) {
    if (next != &failing) return next;
  }
  return nullptr;
}

bool only_prepares_report(BasicBlock& failing) {
  return std::all_of(failing.getFirstNonPHIIt(), failure_in(failing)->getIterator(),
                     [](const llvm::Instruction& instruction) {
                       return llvm::isSafeToSpeculativelyExecute(&instruction) &&
                              !instruction.mayReadFromMemory();
                     });
}

void fold_branch(BasicBlock& from, BasicBlock& failing) {
  auto* branch = llvm::cast<llvm::BranchInst>(from.getTerminator());
  llvm::IRBuilder<> builder(branch);
  Value* fails = branch->getCondition();
  if (branch->getSuccessor(0) != &failing) {
    const auto* test = llvm::dyn_cast<llvm::ICmpInst>(fails);
    fails = test == nullptr ? builder.CreateNot(fails)
                            : builder.CreateICmp(test->getInversePredicate(), test->getOperand(0),
                                                 test->getOperand(1));
  }
  llvm::DenseMap<Value*, Value*> copies;
  for (llvm::PHINode& phi : failing.phis()) copies[&phi] = phi.getIncomingValueForBlock(&from);
  llvm::Instruction* copy = nullptr;
  for (llvm::Instruction& instruction :
       llvm::make_range(failing.getFirstNonPHIIt(), failing.getTerminator()->getIterator())) {
    copy = builder.Insert(instruction.clone());
    copy->dropUBImplyingAttrsAndMetadata();
    for (llvm::Use& operand : copy->operands()) operand = copies.lookup_or(operand, operand);
    copies[&instruction] = copy;
  }
  replace_by_check(*llvm::cast<llvm::CallInst>(copy), fails);
  builder.CreateBr(alternative(from, failing));
  failing.removePredecessor(&from, /*KeepOneInputPHIs=*/true);
  branch->eraseFromParent();
}

bool fold_branches(llvm::Function& item) {
  bool folded = false;
  for (BasicBlock& block : item) {
    if (failure_in(block) == nullptr || !only_prepares_report(block)) continue;
    for (BasicBlock* from : llvm::to_vector(llvm::predecessors(&block))) {
      if (alternative(*from, block) == nullptr) continue;
      fold_branch(*from, block);
      folded = true;
    }
  }
  llvm::EliminateUnreachableBlocks(item);
  for (BasicBlock& block : llvm::make_early_inc_range(item)) {
    folded = llvm::MergeBlockIntoPredecessor(&block) || folded;
  }
  return folded;
}

// No lane gets past the check, so the block may lead anywhere. Leading back to the other path keeps
// the lanes together for the rest of the item.
void end_with_check(BasicBlock& failing) {
  llvm::IRBuilder<> builder(&failing);
  if (llvm::CallInst* failure = failure_in(failing)) replace_by_check(*failure, builder.getTrue());
  BasicBlock* from = failing.getSinglePredecessor();
  BasicBlock* other = from != nullptr ? alternative(*from, failing) : nullptr;
  failing.getTerminator()->eraseFromParent();
  if (other == nullptr) {
    builder.CreateRetVoid();
    return;
  }
  auto* join = BasicBlock::Create(failing.getContext(), "", failing.getParent());
  builder.CreateBr(join);
  llvm::BranchInst::Create(other, join);
  from->getTerminator()->replaceSuccessorWith(other, join);
  other->replacePhiUsesWith(from, join);
}

}  // namespace

bool is_check(const llvm::Instruction& instruction) { return calls(&instruction, kCheckFunction); }

void fold_failures(llvm::Function& item) {
  while (fold_branches(item)) {
  }
  for (BasicBlock* block : llvm::to_vector(llvm::make_pointer_range(item))) {
    if (llvm::isa<llvm::UnreachableInst>(block->getTerminator())) end_with_check(*block);
  }
}

}  // namespace kiln::compiler::lanes

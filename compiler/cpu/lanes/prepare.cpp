#include "compiler/cpu/lanes/prepare.hpp"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/VectorTypeUtils.h>

#include "compiler/cpu/lanes/checks.hpp"
#include "compiler/cpu/lanes/choices.hpp"
#include "compiler/passes/optimizer.hpp"

namespace kiln::compiler::lanes {
namespace {

// Beyond this, LLVM would take many seconds over the vector code.
constexpr unsigned kMostInstructions = 20'000;

// What they promise need not hold in an inactive lane, or of all the lanes' memory.
void drop_hints(llvm::Function& item) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item))) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr || !call->isAssumeLikeIntrinsic()) continue;
    if (!call->use_empty()) instruction.replaceAllUsesWith(llvm::PoisonValue::get(call->getType()));
    instruction.eraseFromParent();
  }
}

// LLVM may choose between the results of two compare-and-swaps, say, before it takes them apart.
void split_struct_choices(llvm::Function& item) {
  for (llvm::Instruction* choice :
       llvm::to_vector(llvm::make_pointer_range(llvm::instructions(item)))) {
    auto* type = llvm::dyn_cast<llvm::StructType>(choice->getType());
    if (type == nullptr || !llvm::isa<llvm::PHINode, llvm::SelectInst>(choice)) continue;
    auto* phi = llvm::dyn_cast<llvm::PHINode>(choice);
    llvm::IRBuilder<> after(choice->getParent(), *choice->getInsertionPointAfterDef());
    llvm::Value* whole = llvm::PoisonValue::get(type);
    for (unsigned i = 0; i < type->getNumElements(); ++i) {
      llvm::Instruction* part = choice->clone();
      part->mutateType(type->getElementType(i));
      part->insertBefore(choice->getIterator());
      // Two edges from one block must bring the same value.
      llvm::DenseMap<std::pair<llvm::BasicBlock*, llvm::Value*>, llvm::Value*> members;
      for (llvm::Use& operand : part->operands()) {
        if (operand->getType() != type) continue;
        llvm::IRBuilder<> before(
            phi != nullptr ? phi->getIncomingBlock(operand.getOperandNo())->getTerminator() : part);
        llvm::Value*& member = members[{before.GetInsertBlock(), operand}];
        if (member == nullptr) member = before.CreateExtractValue(operand, i);
        operand = member;
      }
      whole = after.CreateInsertValue(whole, part, i);
    }
    choice->replaceAllUsesWith(whole);
    choice->eraseFromParent();
  }
}

bool fits_a_lane(const llvm::Type* type) {
  return type->isPointerTy() || type->isFloatingPointTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

// A struct may only be the several results of one operation.
bool can_widen(const llvm::Instruction& instruction) {
  llvm::Type* type = instruction.getType();
  if (auto* members = llvm::dyn_cast<llvm::StructType>(type)) {
    return llvm::isa<llvm::CallInst, llvm::AtomicCmpXchgInst>(instruction) &&
           llvm::canVectorizeStructTy(members) && llvm::all_of(members->elements(), fits_a_lane);
  }
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  return store != nullptr ? fits_a_lane(store->getAccessType())
                          : type->isVoidTy() || fits_a_lane(type);
}

}  // namespace

std::optional<std::string> prepare(llvm::Function& item, const llvm::Argument& along,
                                   const CpuTools& tools) {
  if (item.getInstructionCount() > kMostInstructions) {
    return fmt::format("it has over {} instructions", kMostInstructions);
  }
  // No dse: it would take a store for dead that only a failure leaves in place.
  tools.optimizer.run(item,
                      "lower-expect,lower-constant-intrinsics,correlated-propagation,gvn<no-pre>,"
                      "instcombine<no-verify-fixpoint>,infer-alignment,simplifycfg,adce");
  drop_hints(item);
  expand_copies(item);
  tools.optimizer.run(item, "sroa,lower-switch");
  fold_failures(item);
  // A loop whose last block ended in a check could not be rotated before.
  tools.optimizer.run(item, "fix-irreducible,loop(loop-rotate),inject-tli-mappings");
  split_struct_choices(item);
  tools.optimizer.run(item, "instsimplify,early-cse,dce,loop-simplify,lcssa");
  if (!llvm::all_of(llvm::instructions(item), can_widen)) {
    return "it moves a whole struct, or an integer of over 64 bits, as one value";
  }
  const Flow flow(item);
  if (split_chosen_loads(flow, Shapes(flow, Locals(item), along))) {
    tools.optimizer.run(item, "dce,loop-simplify,lcssa");
  }
  return std::nullopt;
}

}  // namespace kiln::compiler::lanes

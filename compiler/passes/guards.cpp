#include "compiler/passes/guards.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::compiler {
namespace {

using llvm::Instruction;

void fail_if(llvm::Value* condition, Instruction& before, llvm::StringRef message) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition);
  if (known != nullptr && known->isZero()) return;
  insert_failure(*llvm::SplitBlockAndInsertIfThen(condition, &before, /*Unreachable=*/true),
                 before.getDebugLoc(), message);
}

void guard_division(Instruction& division) {
  llvm::Value* divisor = division.getOperand(1);
  fail_if(llvm::IRBuilder<>(&division).CreateIsNull(divisor), division, "integer division by zero");
  if (division.getOpcode() != Instruction::SDiv && division.getOpcode() != Instruction::SRem)
    return;

  llvm::IRBuilder<> builder(&division);
  llvm::Type* type = division.getType();
  llvm::Value* negates = builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type));
  if (negates == builder.getFalse()) return;
  llvm::Value* lowest = builder.getInt(llvm::APInt::getSignedMinValue(type->getIntegerBitWidth()));
  fail_if(builder.CreateAnd(negates, builder.CreateICmpEQ(division.getOperand(0), lowest)),
          division, "integer division overflows: the lowest value was divided by -1");
}

// Out of range, the conversion gives poison, and a bounds check of poison could be folded away.
void freeze_result(Instruction& conversion) {
  auto* frozen = new llvm::FreezeInst(&conversion, "", std::next(conversion.getIterator()));
  conversion.replaceUsesWithIf(frozen,
                               [&](const llvm::Use& use) { return use.getUser() != frozen; });
}

const char* trap_message(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  switch (call != nullptr ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic) {
    case llvm::Intrinsic::ubsantrap:  // The front end asks for no other check of this kind.
      return "an index is outside its array";
    case llvm::Intrinsic::trap:
    case llvm::Intrinsic::debugtrap:
      return "a trap was reached";
    default:
      return nullptr;
  }
}

bool follows_failure(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast_or_null<llvm::CallInst>(instruction.getPrevNode());
  return call != nullptr && call->getCalledOperand()->getName() == kSourceFailFunction;
}

}  // namespace

void insert_failure(Instruction& before, const llvm::DebugLoc& line, llvm::StringRef format,
                    llvm::StringRef kinds, llvm::ArrayRef<llvm::Value*> words) {
  llvm::IRBuilder<> builder(&before);
  builder.SetCurrentDebugLocation(line);
  llvm::PointerType* pointer = builder.getPtrTy();
  llvm::Value* memory = llvm::ConstantPointerNull::get(pointer);
  if (!words.empty()) {
    llvm::IRBuilder<> entry(&before.getFunction()->getEntryBlock().front());
    memory = entry.CreateAlloca(llvm::ArrayType::get(builder.getInt64Ty(), words.size()));
  }
  for (const auto [position, word] : llvm::enumerate(words)) {
    builder.CreateStore(word, builder.CreateConstGEP1_64(builder.getInt64Ty(), memory, position));
  }
  const llvm::FunctionCallee report = before.getModule()->getOrInsertFunction(
      kSourceFailFunction, builder.getVoidTy(), pointer, pointer, pointer);
  builder
      .CreateCall(report,
                  {builder.CreateGlobalString(format), builder.CreateGlobalString(kinds), memory})
      ->setDoesNotReturn();
}

void add_guards(llvm::Function& function) {
  const llvm::SmallVector<Instruction*> original(
      llvm::make_pointer_range(llvm::instructions(function)));
  for (Instruction* instruction : original) {
    if (instruction->isIntDivRem()) {
      guard_division(*instruction);
    } else if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction)) {
      freeze_result(*instruction);
    } else if (const char* message = trap_message(*instruction)) {
      insert_failure(*instruction, instruction->getDebugLoc(), message);
      instruction->eraseFromParent();
    } else if (llvm::isa<llvm::UnreachableInst>(instruction) && !follows_failure(*instruction)) {
      insert_failure(*instruction, instruction->getDebugLoc(), "unreachable code was reached");
    }
  }
}

}  // namespace kiln::compiler

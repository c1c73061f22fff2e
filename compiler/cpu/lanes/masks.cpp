#include "compiler/cpu/lanes/masks.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;

class MaskWidener {
 public:
  MaskWidener(llvm::LLVMContext& context, unsigned lanes, unsigned bits, unsigned register_bits)
      : builder_(context),
        narrow_(llvm::FixedVectorType::get(builder_.getInt1Ty(), lanes)),
        wide_(llvm::FixedVectorType::get(builder_.getIntNTy(bits), lanes)),
        register_lanes_(register_bits / bits) {}

  void run(llvm::Function& function) {
    std::vector<Instruction*> masks;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
      for (Instruction& instruction : *block) {
        if (instruction.getType() == narrow_) masks.push_back(&instruction);
      }
    }
    for (Instruction* mask : masks) widened_[mask] = widen(*mask);
    for (Instruction* mask : masks) {
      auto* phi = llvm::dyn_cast<llvm::PHINode>(mask);
      for (unsigned i = 0; phi != nullptr && i < phi->getNumIncomingValues(); ++i) {
        llvm::cast<llvm::PHINode>(widened_[phi])
            ->addIncoming(wide(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
      }
    }
    for (Instruction* mask : masks) narrow_at_uses(*mask);
    llvm::erase_if(masks, [&](const Instruction* mask) { return !is_logic(*mask); });
    for (Instruction* mask : masks) mask->dropAllReferences();
    for (Instruction* mask : masks) mask->eraseFromParent();
  }

 private:
  bool is_logic(const Instruction& instruction) const {
    return instruction.getType() == narrow_ &&
           (instruction.isBitwiseLogicOp() ||
            llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::FreezeInst>(instruction));
  }

  Value* wide(Value* mask) {
    return llvm::isa<llvm::Constant>(mask) ? builder_.CreateSExt(mask, wide_) : widened_.at(mask);
  }

  Value* signs(Value* vector) { return builder_.CreateIsNeg(vector); }

  Value* widen(Instruction& mask) {
    using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
    builder_.SetInsertPoint(mask.getNextNode());
    if (!is_logic(mask)) return builder_.CreateSExt(&mask, wide_);
    if (llvm::isa<llvm::PHINode>(mask)) return builder_.CreatePHI(wide_, mask.getNumOperands());
    if (llvm::isa<llvm::FreezeInst>(mask)) return wide(mask.getOperand(0));
    Value* a = mask.getOperand(0);
    Value* b = mask.getOperand(1);
    if (match(&mask, m_LogicalAnd(m_Value(a), m_Value(b)))) {
      return builder_.CreateAnd(wide(a), wide(b));
    }
    if (match(&mask, m_LogicalOr(m_Value(a), m_Value(b)))) {
      return builder_.CreateOr(wide(a), wide(b));
    }
    a = mask.getOperand(0);
    b = mask.getOperand(1);
    if (mask.isBinaryOp()) return builder_.CreateXor(wide(a), wide(b));
    return builder_.CreateSelect(a->getType() == narrow_ ? signs(wide(a)) : a, wide(b),
                                 wide(mask.getOperand(2)));
  }

  void narrow_at_uses(Instruction& mask) {
    for (llvm::Use& use : llvm::make_early_inc_range(mask.uses())) {
      auto* user = llvm::cast<Instruction>(use.getUser());
      if (is_logic(*user) || user == widened_[&mask]) continue;
      if (llvm::isa<llvm::BitCastInst>(user)) shorten_tests_for_any(*user, widened_[&mask]);
      if (!is_logic(mask) && user->getParent() == mask.getParent()) continue;
      builder_.SetInsertPoint(user);
      use = signs(widened_[&mask]);
    }
  }

  // Whether any lane is set is quicker to tell from the registers' union than from all their bits.
  void shorten_tests_for_any(Instruction& bits, Value* mask) {
    for (llvm::User* user : llvm::make_early_inc_range(bits.users())) {
      auto* test = llvm::dyn_cast<llvm::ICmpInst>(user);
      if (test == nullptr || !test->isEquality() ||
          !match(test->getOperand(1), llvm::PatternMatch::m_Zero())) {
        continue;
      }
      builder_.SetInsertPoint(test);
      Value* united = mask;
      unsigned lanes = wide_->getNumElements();
      while (lanes > register_lanes_) {
        lanes /= 2;
        Value* low = builder_.CreateShuffleVector(united, llvm::createSequentialMask(0, lanes, 0));
        united = builder_.CreateOr(
            low, builder_.CreateShuffleVector(united, llvm::createSequentialMask(lanes, lanes, 0)));
      }
      test->setOperand(0, builder_.CreateBitCast(signs(united), builder_.getIntNTy(lanes)));
      test->setOperand(1, builder_.getIntN(lanes, 0));
    }
  }

  llvm::IRBuilder<> builder_;
  llvm::FixedVectorType* narrow_;
  llvm::FixedVectorType* wide_;
  unsigned register_lanes_;
  llvm::DenseMap<Value*, Value*> widened_;
};

}  // namespace

void widen_masks(llvm::Function& function, unsigned lanes, unsigned bits, unsigned register_bits) {
  MaskWidener(function.getContext(), lanes, bits, register_bits).run(function);
}

}  // namespace kiln::compiler::lanes

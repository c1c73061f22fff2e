#include "compiler/cpu/lanes/masks.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <array>

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;
using namespace llvm::PatternMatch;

// Each class of floats is a range of their bits. LLVM's own expansion goes through packed masks.
void expand_class_test(Instruction& test, Value* number, llvm::FPClassTest wanted) {
  llvm::IRBuilder<> builder(&test);
  const llvm::fltSemantics& format = number->getType()->getScalarType()->getFltSemantics();
  const llvm::APInt infinity = llvm::APFloat::getInf(format).bitcastToAPInt();
  const llvm::APInt sign = llvm::APInt::getSignMask(infinity.getBitWidth());
  const std::array starts{
      sign - sign, sign - sign + 1, llvm::APFloat::getSmallestNormalized(format).bitcastToAPInt(),
      infinity,    infinity + 1,    llvm::APFloat::getQNaN(format).bitcastToAPInt()};
  const std::array classes{llvm::fcPosZero, llvm::fcPosSubnormal, llvm::fcPosNormal,
                           llvm::fcPosInf,  llvm::fcSNan,         llvm::fcQNan};
  llvm::Type* type = number->getType()->getWithNewType(builder.getIntNTy(sign.getBitWidth()));
  const auto constant = [&](const llvm::APInt& bits) { return llvm::ConstantInt::get(type, bits); };
  Value* bits = builder.CreateBitCast(number, type);
  const bool ignores_sign = wanted == llvm::fneg(wanted);
  if (ignores_sign) bits = builder.CreateAnd(bits, constant(~sign));

  Value* found = llvm::Constant::getNullValue(test.getType());
  for (int negative = 0; negative < (ignores_sign ? 1 : 2); ++negative) {
    const llvm::FPClassTest here = negative != 0 ? llvm::fneg(wanted) : wanted;
    for (std::size_t low = 0; low < classes.size(); ++low) {
      std::size_t high = low;
      while (high < classes.size() && (here & classes[high]) != llvm::fcNone) ++high;
      if (high == low) continue;
      // Shifted to start at the lowest signed number, since x86 compares only those.
      const llvm::APInt size = (high < starts.size() ? starts[high] : sign) - starts[low];
      Value* shifted =
          builder.CreateSub(bits, constant(negative != 0 ? starts[low] : starts[low] ^ sign));
      found = builder.CreateOr(builder.CreateICmpSLT(shifted, constant(sign + size)), found);
      low = high;
    }
  }
  test.replaceAllUsesWith(found);
  test.eraseFromParent();
}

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
      if (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(user) && user->getType() == wide_) {
        builder_.SetInsertPoint(user);
        user->replaceAllUsesWith(llvm::isa<llvm::SExtInst>(user)
                                     ? widened_[&mask]
                                     : builder_.CreateNeg(widened_[&mask]));
      }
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
      if (test == nullptr || !test->isEquality() || !match(test->getOperand(1), m_Zero())) {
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
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    Value* number = nullptr;
    std::uint64_t classes = 0;
    if (instruction.getType()->isVectorTy() &&
        match(&instruction,
              m_Intrinsic<llvm::Intrinsic::is_fpclass>(m_Value(number), m_ConstantInt(classes)))) {
      expand_class_test(instruction, number, static_cast<llvm::FPClassTest>(classes));
    }
  }
  MaskWidener(function.getContext(), lanes, bits, register_bits).run(function);
}

}  // namespace kiln::compiler::lanes

#include "compiler/cpu/math/expression.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::compiler::math {
namespace {

using llvm::CmpInst;
using llvm::Instruction;
namespace intrinsic = llvm::Intrinsic;

template <class T>
T combine(Instruction::BinaryOps operation, T a, T b) {
  return {{a.builder, a.builder->CreateBinOp(operation, a.value, b.value)}};
}

Real arithmetic(Instruction::BinaryOps operation, Operand a, Operand b) {
  const Real model = a.real_or(b);
  return combine(operation, a.like(model), b.like(model));
}

Flag compare(CmpInst::Predicate predicate, Real a, Operand b) {
  return {{a.builder, a.builder->CreateFCmp(predicate, a.value, b.like(a).value)}};
}

Real call(intrinsic::ID id, Real model, llvm::ArrayRef<llvm::Value*> arguments) {
  return {{model.builder, model.builder->CreateIntrinsic(model.value->getType(), id, arguments)}};
}

}  // namespace

bool Real::is_float() const { return value->getType()->isFloatTy(); }

Real Real::constant(long double number) const {
  const double rounded = is_float() ? static_cast<float>(number) : static_cast<double>(number);
  return {{builder, llvm::ConstantFP::get(value->getType(), rounded)}};
}

bool Real::is_constant(double number) const { return value == constant(number).value; }

Real operator+(Operand a, Operand b) { return arithmetic(Instruction::FAdd, a, b); }
Real operator-(Operand a, Operand b) { return arithmetic(Instruction::FSub, a, b); }
Real operator*(Operand a, Operand b) { return arithmetic(Instruction::FMul, a, b); }
Real operator/(Operand a, Operand b) { return arithmetic(Instruction::FDiv, a, b); }
Real operator-(Real a) { return {{a.builder, a.builder->CreateFNeg(a.value)}}; }

Real fma(Real a, Operand b, Operand c) {
  return call(intrinsic::fma, a, {a.value, b.like(a).value, c.like(a).value});
}

Real abs(Real a) { return call(intrinsic::fabs, a, {a.value}); }
Real sqrt(Real a) { return call(intrinsic::sqrt, a, {a.value}); }
Real rint(Real a) { return call(intrinsic::rint, a, {a.value}); }

Real copysign(Real size, Real sign) {
  return call(intrinsic::copysign, size, {size.value, sign.value});
}

Real select(Flag flag, Operand if_set, Operand if_clear) {
  const Real model = if_set.real_or(if_clear);
  return {{flag.builder, flag.builder->CreateSelect(flag.value, if_set.like(model).value,
                                                    if_clear.like(model).value)}};
}

Real to_double(Real a) {
  return {{a.builder, a.builder->CreateFPExt(a.value, a.builder->getDoubleTy())}};
}

Real to_float(Real a) {
  return {{a.builder, a.builder->CreateFPTrunc(a.value, a.builder->getFloatTy())}};
}

Flag operator<(Real a, Operand b) { return compare(CmpInst::FCMP_OLT, a, b); }
Flag operator>(Real a, Operand b) { return compare(CmpInst::FCMP_OGT, a, b); }
Flag equal(Real a, Operand b) { return compare(CmpInst::FCMP_OEQ, a, b); }
Flag operator&(Flag a, Flag b) { return combine(Instruction::And, a, b); }
Flag operator|(Flag a, Flag b) { return combine(Instruction::Or, a, b); }
Flag operator!(Flag a) { return {{a.builder, a.builder->CreateNot(a.value)}}; }

Bits bits_of(Real a) {
  return {{a.builder, a.builder->CreateBitCast(a.value, a.builder->getIntNTy(a.pick(32, 64)))}};
}

Real from_bits(Bits a) {
  llvm::Type* type =
      a.value->getType()->isIntegerTy(32) ? a.builder->getFloatTy() : a.builder->getDoubleTy();
  return {{a.builder, a.builder->CreateBitCast(a.value, type)}};
}

Bits operator+(Bits a, Bits b) { return combine(Instruction::Add, a, b); }
Bits operator-(Bits a, Bits b) { return combine(Instruction::Sub, a, b); }
Bits operator^(Bits a, Bits b) { return combine(Instruction::Xor, a, b); }
Bits operator<<(Bits a, int count) { return {{a.builder, a.builder->CreateShl(a.value, count)}}; }
Bits operator>>(Bits a, int count) { return {{a.builder, a.builder->CreateLShr(a.value, count)}}; }

Bits low_bits(Bits a, int count) {
  return {{a.builder, a.builder->CreateAnd(a.value, (std::uint64_t{1} << count) - 1)}};
}

Flag is_odd(Bits a) {
  return {{a.builder, a.builder->CreateIsNotNull(a.builder->CreateAnd(a.value, 1))}};
}

Flag is_sign_set(Real a) { return {{a.builder, a.builder->CreateIsNeg(bits_of(a).value)}}; }

Real negate_if_odd(Real a, Bits count) { return from_bits(bits_of(a) ^ (count << a.pick(31, 63))); }

Real or_library(Real usual, Flag rare, std::string_view name, Real argument) {
  llvm::IRBuilderBase& builder = *usual.builder;
  llvm::Type* type = usual.value->getType();
  llvm::BasicBlock* before = builder.GetInsertBlock();
  Instruction* following = &*builder.GetInsertPoint();
  Instruction* rare_end = llvm::SplitBlockAndInsertIfThen(
      rare.value, following, false,
      llvm::MDBuilder(builder.getContext()).createUnlikelyBranchWeights());

  builder.SetInsertPoint(rare_end);
  const std::string symbol = std::string(name) + usual.pick("f", "");
  llvm::CallInst* exact = builder.CreateCall(
      before->getModule()->getOrInsertFunction(symbol, type, type), argument.value);
  // LLVM would otherwise fold it, or call libmvec, and either may round another way.
  exact->addFnAttr(llvm::Attribute::NoBuiltin);
  exact->addFnAttr(llvm::Attribute::WillReturn);
  exact->setDoesNotAccessMemory();
  exact->setDoesNotThrow();

  builder.SetInsertPoint(following);
  llvm::PHINode* result = builder.CreatePHI(type, 2);
  result->addIncoming(usual.value, before);
  result->addIncoming(exact, rare_end->getParent());
  return {{&builder, result}};
}

}  // namespace kiln::compiler::math

// LLVM's integer intrinsics, for any width. Vulkan counts and reverses bits in 32-bit words alone.
#include <llvm/IR/IntrinsicInst.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <spirv/unified1/spirv.hpp>

#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Instruction;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

class IntegerExpander {
 public:
  explicit IntegerExpander(llvm::IntrinsicInst& call)
      : call_(call),
        b_(&call),
        x_(call.getArgOperand(0)),
        type_(x_->getType()),
        width_(type_->getIntegerBitWidth()) {}

  /// Null for an intrinsic that it does not know.
  Value* expand() {
    if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call_)) {
      return b_.CreateSelect(b_.CreateICmp(extreme->getPredicate(), x_, y()), x_, y());
    }
    if (const auto* order = llvm::dyn_cast<llvm::CmpIntrinsic>(&call_)) {
      Value* above =
          b_.CreateZExt(b_.CreateICmp(order->getGTPredicate(), x_, y()), call_.getType());
      Value* below =
          b_.CreateZExt(b_.CreateICmp(order->getLTPredicate(), x_, y()), call_.getType());
      return b_.CreateSub(above, below);
    }
    if (const auto* checked = llvm::dyn_cast<llvm::BinaryOpIntrinsic>(&call_))
      return check(*checked);
    switch (call_.getIntrinsicID()) {
      case intrinsic::abs:
        return b_.CreateSelect(b_.CreateIsNeg(x_), b_.CreateNeg(x_), x_);
      case intrinsic::ctpop:
        return count_ones(x_);
      case intrinsic::cttz:
        return count_ones(b_.CreateAnd(b_.CreateSub(x_, number(1)), b_.CreateNot(x_)));
      case intrinsic::ctlz:
        return leading_zeros();
      case intrinsic::bitreverse:
        return reverse_bits();
      case intrinsic::bswap:
        return reverse_bytes();
      case intrinsic::fshl:
      case intrinsic::fshr:
        return funnel_shift(call_.getIntrinsicID() == intrinsic::fshl);
      default:
        return nullptr;
    }
  }

 private:
  Value* y() const { return call_.getArgOperand(1); }
  Value* number(std::uint64_t value) const { return llvm::ConstantInt::get(type_, value); }
  Value* word_at(Value* value, unsigned shift) {
    return b_.CreateZExtOrTrunc(b_.CreateLShr(value, shift), b_.getInt32Ty());
  }

  Value* overflows(const llvm::BinaryOpIntrinsic& checked, Value* result) {
    const Instruction::BinaryOps operation = checked.getBinaryOp();
    if (operation == Instruction::Mul) {
      const auto widen = [&](Value* value) {
        return b_.CreateIntCast(value, b_.getIntNTy(2 * width_), checked.isSigned());
      };
      Value* wide_x = widen(x_);
      Value* product = b_.CreateMul(wide_x, widen(y()));
      return b_.CreateICmpNE(product, widen(result));
    }
    if (!checked.isSigned()) {
      return operation == Instruction::Add ? b_.CreateICmpULT(result, x_)
                                           : b_.CreateICmpULT(x_, y());
    }
    Value* falls =
        operation == Instruction::Add ? b_.CreateIsNeg(y()) : b_.CreateICmpSGT(y(), number(0));
    return b_.CreateXor(falls, b_.CreateICmpSLT(result, x_));
  }

  Value* check(const llvm::BinaryOpIntrinsic& checked) {
    Value* result = b_.CreateBinOp(checked.getBinaryOp(), x_, y());
    Value* overflow = overflows(checked, result);
    if (llvm::isa<llvm::WithOverflowInst>(checked)) {
      Value* pair = b_.CreateInsertValue(llvm::PoisonValue::get(call_.getType()), result, 0);
      return b_.CreateInsertValue(pair, overflow, 1);
    }
    Value* limit = checked.getBinaryOp() == Instruction::Add ? b_.CreateNot(number(0)) : number(0);
    if (checked.isSigned()) {
      limit =
          b_.CreateXor(b_.CreateAShr(result, width_ - 1), llvm::APInt::getSignedMinValue(width_));
    }
    return b_.CreateSelect(overflow, limit, result);
  }

  Value* count_ones(Value* value) {
    Value* total = b_.getInt32(0);
    for (unsigned shift = 0; shift < width_; shift += kWordBits) {
      total = b_.CreateAdd(total, emit(b_, Operation::core, spv::OpBitCount, b_.getInt32Ty(),
                                       word_at(value, shift)));
    }
    return b_.CreateZExtOrTrunc(total, type_);
  }

  Value* leading_zeros() {
    Value* zeros = nullptr;
    for (unsigned shift = 0; shift < width_; shift += kWordBits) {
      Value* word = word_at(x_, shift);
      // It is -1 for a zero, which is right for the lowest word.
      Value* highest = emit(b_, Operation::glsl, GLSLstd450FindUMsb, b_.getInt32Ty(), word);
      Value* above = b_.CreateSub(b_.getInt32(width_ - 1 - shift), highest);
      zeros = zeros == nullptr ? above : b_.CreateSelect(b_.CreateIsNull(word), zeros, above);
    }
    return b_.CreateZExtOrTrunc(zeros, type_);
  }

  Value* reverse_bits() {
    const unsigned padded = llvm::alignTo(width_, kWordBits);
    Value* reversed = b_.getIntN(padded, 0);
    for (unsigned shift = 0; shift < width_; shift += kWordBits) {
      Value* word =
          emit(b_, Operation::core, spv::OpBitReverse, b_.getInt32Ty(), word_at(x_, shift));
      reversed = b_.CreateOr(reversed, b_.CreateShl(b_.CreateZExt(word, reversed->getType()),
                                                    padded - kWordBits - shift));
    }
    return b_.CreateTrunc(b_.CreateLShr(reversed, padded - width_), type_);
  }

  Value* reverse_bytes() {
    Value* reversed = number(0);
    for (unsigned shift = 0; shift < width_; shift += 8) {
      Value* byte = b_.CreateAnd(b_.CreateLShr(x_, shift), 0xff);
      reversed = b_.CreateOr(reversed, b_.CreateShl(byte, width_ - 8 - shift));
    }
    return reversed;
  }

  // The far operand moves in two steps, since one by the whole width would be undefined.
  Value* funnel_shift(bool left) {
    if (width_ == 1) return left ? x_ : y();
    Value* count = call_.getArgOperand(2);
    count = llvm::has_single_bit(width_) ? b_.CreateAnd(count, width_ - 1)
                                         : b_.CreateURem(count, number(width_));
    Value* rest = b_.CreateSub(number(width_ - 1), count);
    Value* high = left ? b_.CreateShl(x_, count) : b_.CreateShl(b_.CreateShl(x_, 1), rest);
    Value* low = left ? b_.CreateLShr(b_.CreateLShr(y(), 1), rest) : b_.CreateLShr(y(), count);
    return b_.CreateOr(high, low);
  }

  llvm::IntrinsicInst& call_;
  llvm::IRBuilder<> b_;
  Value* x_;
  llvm::Type* type_;
  unsigned width_;
};

}  // namespace

void expand_integer_intrinsics(llvm::Function& kernel) {
  for (Instruction* instruction : find_all<llvm::IntrinsicInst>(kernel)) {
    auto& call = llvm::cast<llvm::IntrinsicInst>(*instruction);
    if (call.arg_empty() || !call.getArgOperand(0)->getType()->isIntegerTy()) continue;
    if (Value* value = IntegerExpander(call).expand()) replace(call, value);
  }
}

}  // namespace kiln::compiler::vulkan

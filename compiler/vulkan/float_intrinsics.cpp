// LLVM's float intrinsics. GLSL's own serve only where Vulkan asks them to be exact.
#include <llvm/IR/IntrinsicInst.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <cmath>

#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::APFloat;
using llvm::APInt;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

class FloatExpander {
 public:
  FloatExpander(llvm::IntrinsicInst& call, const Features& features)
      : call_(call),
        features_(features),
        b_(&call),
        x_(call.getArgOperand(0)),
        type_(x_->getType()),
        format_(type_->getFltSemantics()),
        width_(type_->getScalarSizeInBits()),
        fraction_bits_(APFloat::semanticsPrecision(format_) - 1),
        bias_(APFloat::semanticsMaxExponent(format_)) {}

  /// Null for an intrinsic that it does not know.
  Value* expand() {
    switch (call_.getIntrinsicID()) {
      case intrinsic::fabs:
        return glsl(GLSLstd450FAbs, x_);
      case intrinsic::floor:
        return signed_as_x(whole(GLSLstd450Floor, x_));
      case intrinsic::ceil:
        return signed_as_x(whole(GLSLstd450Ceil, x_));
      case intrinsic::trunc:
        return signed_as_x(whole(GLSLstd450Trunc, x_));
      case intrinsic::rint:
      case intrinsic::nearbyint:
      case intrinsic::roundeven:
        return signed_as_x(whole(GLSLstd450RoundEven, x_));
      case intrinsic::round:
        return round_away();
      case intrinsic::sqrt:
        return glsl(GLSLstd450Sqrt, x_);
      case intrinsic::fma:
        return glsl(GLSLstd450Fma, {x_, y(), call_.getArgOperand(2)});
      case intrinsic::fmuladd:
        return multiply_add();
      case intrinsic::canonicalize:
        return b_.CreateFMul(x_, number(1));
      case intrinsic::copysign:
        return copy_sign(x_, y());
      case intrinsic::minnum:
        return glsl(GLSLstd450NMin, {x_, y()});
      case intrinsic::maxnum:
        return glsl(GLSLstd450NMax, {x_, y()});
      case intrinsic::minimumnum:
      case intrinsic::maximumnum:
        return extreme(call_.getIntrinsicID() == intrinsic::maximumnum);
      case intrinsic::minimum:
      case intrinsic::maximum:
        return nan_or(extreme(call_.getIntrinsicID() == intrinsic::maximum));
      case intrinsic::ldexp:
        return scale();
      case intrinsic::frexp:
        return split();
      case intrinsic::is_fpclass:
        return is_in_classes(llvm::cast<llvm::ConstantInt>(y())->getZExtValue());
      case intrinsic::fptosi_sat:
      case intrinsic::fptoui_sat:
        return saturate(call_.getIntrinsicID() == intrinsic::fptosi_sat);
      default:
        return nullptr;
    }
  }

 private:
  Value* y() const { return call_.getArgOperand(1); }
  Value* number(double value) const { return llvm::ConstantFP::get(type_, value); }
  Value* bits(Value* value) { return b_.CreateBitCast(value, b_.getIntNTy(width_)); }
  Value* real(Value* value) { return b_.CreateBitCast(value, type_); }
  Value* size_bits(Value* value) {
    return b_.CreateAnd(bits(value), APInt::getSignedMaxValue(width_));
  }
  Value* sign_bit(Value* value) { return b_.CreateAnd(bits(value), APInt::getSignMask(width_)); }
  APInt infinity() const { return APFloat::getInf(format_).bitcastToAPInt(); }
  APInt least_normal() const { return APInt::getOneBitSet(width_, fraction_bits_); }

  Value* glsl(GLSLstd450 instruction, llvm::ArrayRef<Value*> operands) {
    llvm::CallInst* value = emit(b_, Operation::glsl, instruction, type_, operands);
    value->copyFastMathFlags(&call_);
    return value;
  }

  Value* copy_sign(Value* size, Value* sign) {
    Value* unsigned_bits = size_bits(size);
    return real(b_.CreateOr(unsigned_bits, sign_bit(sign)));
  }

  // Debian 12's lavapipe rounds a double wrongly, so that is done by adding 2^52.
  Value* whole(GLSLstd450 rounding, Value* value) {
    if (type_->isFloatTy()) return glsl(rounding, value);
    Value* size = real(size_bits(value));
    Value* all_whole = number(std::ldexp(1.0, static_cast<int>(fraction_bits_)));
    Value* nearest = b_.CreateFSub(b_.CreateFAdd(size, all_whole), all_whole);
    nearest = b_.CreateSelect(b_.CreateFCmpOLT(size, all_whole), nearest, size);
    const bool by_size = rounding == GLSLstd450Trunc;
    if (!by_size) nearest = copy_sign(nearest, value);
    if (rounding == GLSLstd450RoundEven) return nearest;
    const bool up = rounding == GLSLstd450Ceil;
    Value* overshot =
        up ? b_.CreateFCmpOLT(nearest, value) : b_.CreateFCmpOGT(nearest, by_size ? size : value);
    Value* result = b_.CreateSelect(overshot, b_.CreateFAdd(nearest, number(up ? 1 : -1)), nearest);
    return by_size ? copy_sign(result, value) : result;
  }

  // Drivers round small negative numbers to either zero.
  Value* signed_as_x(Value* rounded) {
    return call_.hasNoSignedZeros() ? rounded : copy_sign(rounded, x_);
  }

  Value* round_away() {
    APFloat under_half(format_, "0.5");
    under_half.next(true);
    Value* size = b_.CreateFAdd(real(size_bits(x_)), llvm::ConstantFP::get(type_, under_half));
    return copy_sign(whole(GLSLstd450Trunc, size), x_);
  }

  Value* multiply_add() {
    Value* z = call_.getArgOperand(2);
    if (features_.offers(
            (type_->isFloatTy() ? device_abi::kVulkanSingle : device_abi::kVulkanDouble).fma))
      return glsl(GLSLstd450Fma, {x_, y(), z});
    return b_.CreateFAddFMF(b_.CreateFMulFMF(x_, y(), &call_), z, &call_);
  }

  // A signed integer that orders as the float does, with -0 below +0.
  Value* rank(Value* value) {
    Value* flipped = b_.CreateLShr(b_.CreateAShr(bits(value), width_ - 1), 1);
    return b_.CreateXor(bits(value), flipped);
  }

  Value* is_nan(Value* value) { return b_.CreateICmpUGT(size_bits(value), b_.getInt(infinity())); }

  Value* extreme(bool greatest) {
    Value* x_rank = rank(x_);
    Value* y_wins = b_.CreateICmp(greatest ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_SGT,
                                  x_rank, rank(y()));
    y_wins = b_.CreateAnd(y_wins, b_.CreateNot(is_nan(y())));
    return b_.CreateSelect(b_.CreateOr(y_wins, is_nan(x_)), y(), x_);
  }

  Value* nan_or(Value* value) {
    return b_.CreateSelect(b_.CreateFCmpUNO(x_, y()), llvm::ConstantFP::getNaN(type_), value);
  }

  Value* power_of_two(Value* exponent) {
    Value* field = b_.CreateZExt(b_.CreateAdd(exponent, b_.getInt32(bias_)), b_.getIntNTy(width_));
    return real(b_.CreateShl(field, fraction_bits_));
  }

  // In three factors that are normal numbers. The one that may round comes last: a step down stops
  // short of the subnormals unless the result vanishes anyway.
  Value* scale() {
    const auto clamp = [&](Value* value, int low, int high) {
      const auto limit = [&](int bound) {
        return llvm::ConstantInt::getSigned(value->getType(), bound);
      };
      return b_.CreateBinaryIntrinsic(intrinsic::smin,
                                      b_.CreateBinaryIntrinsic(intrinsic::smax, value, limit(low)),
                                      limit(high));
    };
    const int least = 1 - bias_;
    const int step_down = least + static_cast<int>(fraction_bits_) + 1;
    Value* rest =
        b_.CreateSExt(y(), b_.getIntNTy(std::max(32U, y()->getType()->getIntegerBitWidth())));
    rest = b_.CreateTrunc(clamp(rest, least + (2 * step_down), 3 * bias_), b_.getInt32Ty());
    Value* value = x_;
    for (int turn = 0; turn < 2; ++turn) {
      Value* up = b_.CreateSelect(b_.CreateICmpSGT(rest, b_.getInt32(bias_)), b_.getInt32(bias_),
                                  b_.getInt32(0));
      Value* step =
          b_.CreateSelect(b_.CreateICmpSLT(rest, b_.getInt32(least)), b_.getInt32(step_down), up);
      value = b_.CreateFMul(value, power_of_two(step));
      rest = b_.CreateSub(rest, step);
    }
    return b_.CreateFMul(value, power_of_two(rest));
  }

  Value* split() {
    Value* size = size_bits(x_);
    const auto integer = [&](std::int64_t value) {
      return llvm::ConstantInt::getSigned(size->getType(), value);
    };
    Value* zeros = b_.CreateBinaryIntrinsic(intrinsic::ctlz, size, b_.getFalse());
    Value* shift =
        b_.CreateBinaryIntrinsic(intrinsic::usub_sat, zeros, integer(width_ - 1 - fraction_bits_));
    Value* normal = b_.CreateShl(size, shift);
    Value* exponent = b_.CreateSub(b_.CreateLShr(normal, fraction_bits_), shift);
    exponent = b_.CreateSub(exponent, integer(bias_ - 1));
    Value* fraction = b_.CreateOr(b_.CreateAnd(normal, least_normal() - 1), bits(number(0.5)));
    fraction = real(b_.CreateOr(fraction, sign_bit(x_)));

    Value* ordinary = b_.CreateICmpULT(b_.CreateSub(size, integer(1)), b_.getInt(infinity() - 1));
    exponent = b_.CreateSExtOrTrunc(b_.CreateSelect(ordinary, exponent, integer(0)),
                                    call_.getType()->getStructElementType(1));
    Value* pair = b_.CreateInsertValue(llvm::PoisonValue::get(call_.getType()),
                                       b_.CreateSelect(ordinary, fraction, x_), 0);
    return b_.CreateInsertValue(pair, exponent, 1);
  }

  // Each class is a run of bit patterns.
  Value* is_in_classes(std::uint64_t classes) {
    struct Run {
      llvm::FPClassTest positive;
      APInt first;
      APInt end;
    };
    const APInt one(width_, 1);
    const APInt quiet = APFloat::getQNaN(format_).bitcastToAPInt();
    Value* found = b_.getFalse();
    for (const Run& run :
         {Run{llvm::fcPosZero, one - 1, one}, Run{llvm::fcPosSubnormal, one, least_normal()},
          Run{llvm::fcPosNormal, least_normal(), infinity()},
          Run{llvm::fcPosInf, infinity(), infinity() + 1}, Run{llvm::fcSNan, infinity() + 1, quiet},
          Run{llvm::fcQNan, quiet, APInt::getSignMask(width_)}}) {
      const bool positive = (classes & run.positive) != 0;
      const bool negative = (classes & llvm::fneg(run.positive)) != 0;
      if (!positive && !negative) continue;
      Value* pattern = positive && negative ? size_bits(x_) : bits(x_);
      const APInt first = positive ? run.first : run.first | APInt::getSignMask(width_);
      found = b_.CreateOr(found, b_.CreateICmpULT(b_.CreateSub(pattern, b_.getInt(first)),
                                                  b_.getInt(run.end - run.first)));
    }
    return found;
  }

  Value* saturate(bool is_signed) {
    llvm::Type* result = call_.getType();
    const unsigned width = result->getIntegerBitWidth();
    const APInt highest = is_signed ? APInt::getSignedMaxValue(width) : APInt::getMaxValue(width);
    const double end = std::ldexp(1.0, static_cast<int>(highest.popcount()));
    Value* above = b_.CreateFCmpOGE(x_, number(end));
    Value* below = b_.CreateFCmpOLT(x_, number(is_signed ? -end : 0));
    Value* unfit = b_.CreateOr(is_nan(x_), b_.CreateOr(above, below));
    Value* fit = b_.CreateSelect(unfit, number(0), x_);
    Value* value = is_signed ? b_.CreateFPToSI(fit, result) : b_.CreateFPToUI(fit, result);
    return b_.CreateSelect(above, b_.getInt(highest),
                           b_.CreateSelect(below, b_.getInt(~highest), value));
  }

  llvm::IntrinsicInst& call_;
  const Features& features_;
  llvm::IRBuilder<> b_;
  Value* x_;
  llvm::Type* type_;
  const llvm::fltSemantics& format_;
  unsigned width_;
  unsigned fraction_bits_;
  int bias_;
};

}  // namespace

void expand_float_intrinsics(llvm::Function& kernel, const Features& features) {
  for (llvm::Instruction* instruction : find_all<llvm::IntrinsicInst>(kernel)) {
    auto& call = llvm::cast<llvm::IntrinsicInst>(*instruction);
    if (call.arg_empty() || !call.getArgOperand(0)->getType()->isFloatingPointTy()) continue;
    if (Value* value = FloatExpander(call, features).expand()) replace(call, value);
  }
}

}  // namespace kiln::compiler::vulkan

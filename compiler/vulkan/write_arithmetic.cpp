#include <llvm/IR/Instructions.h>

#include <array>

#include "compiler/diagnostics.hpp"
#include "compiler/vulkan/instructions.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Instruction;

class ArithmeticWriter {
 public:
  ArithmeticWriter(ShaderState& shader, const Instruction& instruction)
      : shader_(shader),
        module_(shader.module),
        values_(shader.values),
        instruction_(instruction),
        type_(instruction.getType()) {}

  Id write() {
    if (instruction_.isCast()) return cast();
    if (const auto* integers = llvm::dyn_cast<llvm::ICmpInst>(&instruction_))
      return compare(*integers);
    if (const auto* floats = llvm::dyn_cast<llvm::FCmpInst>(&instruction_)) return compare(*floats);
    if (const auto* read = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction_)) {
      return at_member(spv::OpCompositeExtract, {get(0)}, read->getIndices());
    }
    if (const auto* change = llvm::dyn_cast<llvm::InsertValueInst>(&instruction_)) {
      return at_member(spv::OpCompositeInsert, {get(1), get(0)}, change->getIndices());
    }
    switch (instruction_.getOpcode()) {
      case Instruction::Add:
        return wrapping(spv::OpIAdd);
      case Instruction::Sub:
        return wrapping(spv::OpISub);
      case Instruction::Mul:
        return wrapping(spv::OpIMul);
      case Instruction::UDiv:
        return wrapping(spv::OpUDiv);
      case Instruction::URem:
        return wrapping(spv::OpUMod);
      case Instruction::Shl:
        return wrapping(spv::OpShiftLeftLogical);
      case Instruction::LShr:
        return wrapping(spv::OpShiftRightLogical);
      case Instruction::AShr:
        return fitted(spv::OpShiftRightArithmetic, {as_signed(0), as_unsigned(1)});
      case Instruction::SDiv:
        return fitted(spv::OpSDiv, {as_signed(0), as_signed(1)});
      case Instruction::SRem:
        return signed_remainder();
      case Instruction::And:
        return bitwise(spv::OpLogicalAnd, spv::OpBitwiseAnd);
      case Instruction::Or:
        return bitwise(spv::OpLogicalOr, spv::OpBitwiseOr);
      case Instruction::Xor:
        return bitwise(spv::OpLogicalNotEqual, spv::OpBitwiseXor);
      case Instruction::FAdd:
        return exact(spv::OpFAdd, {get(0), get(1)});
      case Instruction::FSub:
        return exact(spv::OpFSub, {get(0), get(1)});
      case Instruction::FMul:
        return exact(spv::OpFMul, {get(0), get(1)});
      case Instruction::FDiv:
        return exact(spv::OpFDiv, {get(0), get(1)});
      case Instruction::FNeg:
        return exact(spv::OpFNegate, {get(0)});
      case Instruction::Select:
        return plain(spv::OpSelect, {get(0), get(1), get(2)});
      case Instruction::Freeze:
        return get(0);
      default:
        refuse_instruction(instruction_);
    }
  }

 private:
  Id get(unsigned operand) { return values_.get(instruction_.getOperand(operand)); }
  Id as_unsigned(unsigned operand) { return values_.as_unsigned(instruction_.getOperand(operand)); }
  Id as_signed(unsigned operand) { return values_.as_signed(instruction_.getOperand(operand)); }

  Id plain(spv::Op opcode, const Words& operands) {
    return module_.compute(opcode, values_.type(type_), operands);
  }
  Id exact(spv::Op opcode, const Words& operands) {
    return keep_exact(shader_, instruction_, plain(opcode, operands));
  }
  Id in_holder(spv::Op opcode, const Words& operands) {
    return module_.compute(opcode, module_.integer(holder_of(type_)), operands);
  }
  Id fitted(spv::Op opcode, const Words& operands) {
    return values_.fit(in_holder(opcode, operands), type_);
  }
  Id wrapping(spv::Op opcode) { return fitted(opcode, {as_unsigned(0), as_unsigned(1)}); }
  Id bitwise(spv::Op on_bools, spv::Op on_integers) {
    return plain(type_->isIntegerTy(1) ? on_bools : on_integers, {get(0), get(1)});
  }

  Id at_member(spv::Op opcode, Words operands, llvm::ArrayRef<unsigned> path) {
    llvm::append_range(operands, path);
    return plain(opcode, operands);
  }

  // Vulkan leaves OpSRem undefined for negative operands.
  Id signed_remainder() {
    const Id x = as_signed(0);
    const Id y = as_signed(1);
    return fitted(spv::OpISub, {x, in_holder(spv::OpIMul, {in_holder(spv::OpSDiv, {x, y}), y})});
  }

  Id cast() {
    const llvm::Type* from = instruction_.getOperand(0)->getType();
    switch (instruction_.getOpcode()) {
      case Instruction::SExt:
        return values_.fit(values_.resize(as_signed(0), holder_of(from), holder_of(type_), true),
                           type_);
      case Instruction::UIToFP:
        return plain(spv::OpConvertUToF, {as_unsigned(0)});
      case Instruction::SIToFP:
        return plain(spv::OpConvertSToF, {as_signed(0)});
      case Instruction::FPToUI:
        return fitted(spv::OpConvertFToU, {get(0)});
      case Instruction::FPToSI:
        return fitted(spv::OpConvertFToS, {get(0)});
      case Instruction::FPExt:
      case Instruction::FPTrunc:
        return exact(spv::OpFConvert, {get(0)});
      case Instruction::BitCast:
        return from == type_ ? get(0) : plain(spv::OpBitcast, {get(0)});
      default: {
        const Id resized = values_.resize(as_unsigned(0), holder_of(from), holder_of(type_));
        return width_of(type_) < width_of(from) ? values_.fit(resized, type_) : resized;
      }
    }
  }

  Id compare(const llvm::ICmpInst& comparison) {
    // In the order of LLVM's predicates.
    static constexpr std::array kOpcodes{
        spv::OpIEqual,    spv::OpINotEqual,      spv::OpUGreaterThan, spv::OpUGreaterThanEqual,
        spv::OpULessThan, spv::OpULessThanEqual, spv::OpSGreaterThan, spv::OpSGreaterThanEqual,
        spv::OpSLessThan, spv::OpSLessThanEqual};
    return plain(kOpcodes.at(comparison.getPredicate() - llvm::CmpInst::FIRST_ICMP_PREDICATE),
                 comparison.isSigned() ? Words{as_signed(0), as_signed(1)}
                                       : Words{as_unsigned(0), as_unsigned(1)});
  }

  // Each unordered predicate is written as the negation of an ordered one, which drivers get right.
  Id compare(const llvm::FCmpInst& comparison) {
    static constexpr std::array kFromOeq{
        spv::OpFOrdEqual,    spv::OpFOrdGreaterThan,   spv::OpFOrdGreaterThanEqual,
        spv::OpFOrdLessThan, spv::OpFOrdLessThanEqual, spv::OpFOrdNotEqual};
    const bool negates = comparison.getPredicate() >= llvm::CmpInst::FCMP_UNO;
    const llvm::CmpInst::Predicate ordered =
        negates ? comparison.getInversePredicate() : comparison.getPredicate();
    Id result = module_.truth(false);
    if (ordered == llvm::CmpInst::FCMP_ORD) {
      result = plain(spv::OpLogicalNot, {plain(spv::OpLogicalOr, {plain(spv::OpIsNan, {get(0)}),
                                                                  plain(spv::OpIsNan, {get(1)})})});
    } else if (ordered != llvm::CmpInst::FCMP_FALSE) {
      result = plain(kFromOeq.at(ordered - llvm::CmpInst::FCMP_OEQ), {get(0), get(1)});
    }
    return negates ? plain(spv::OpLogicalNot, {result}) : result;
  }

  ShaderState& shader_;
  SpirvModule& module_;
  Values& values_;
  const Instruction& instruction_;
  const llvm::Type* type_;
};

}  // namespace

Id write_arithmetic(ShaderState& shader, const Instruction& instruction) {
  return ArithmeticWriter(shader, instruction).write();
}

void refuse_instruction(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::StringRef name =
      call != nullptr ? call->getCalledOperand()->getName() : instruction.getOpcodeName();
  refuse(instruction, "'" + name.str() + "' is not supported on Vulkan");
}

Id keep_exact(ShaderState& shader, const Instruction& instruction, Id result) {
  if (instruction.getType()->isFloatingPointTy() && !instruction.hasAllowReassoc()) {
    shader.module.decorate(result, {spv::DecorationNoContraction});
  }
  return result;
}

}  // namespace kiln::compiler::vulkan

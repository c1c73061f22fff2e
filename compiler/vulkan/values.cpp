#include "compiler/vulkan/values.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/Support/raw_ostream.h>

#include "image/vulkan_abi.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler::vulkan {
namespace {

[[noreturn]] void fail_on(const auto& thing) {
  std::string text;
  llvm::raw_string_ostream(text) << thing;
  fail(ErrorCode::internal, "'{}' cannot be written as SPIR-V", text);
}

}  // namespace

std::uint32_t width_of(const llvm::Type* type) {
  return type->isPointerTy() ? 64 : type->getScalarSizeInBits();
}

std::uint32_t holder_of(const llvm::Type* type) { return width_of(type) <= 32 ? 32 : 64; }

Id Values::type(const llvm::Type* type) {
  if (type->isIntegerTy(1)) return module_.boolean();
  if (type->isIntOrPtrTy() && width_of(type) <= 64) return module_.integer(holder_of(type));
  if (type->isDoubleTy()) {
    module_.require(spv::CapabilityFloat64);
    features_.need(device_abi::kVulkanFloat64);
  }
  if (type->isFloatTy() || type->isDoubleTy())
    return module_.type(spv::OpTypeFloat, {width_of(type)});
  if (type->isArrayTy() && type->getArrayNumElements() != 0) {
    const Id element = this->type(type->getArrayElementType());
    return module_.type(spv::OpTypeArray, {element, module_.word(type->getArrayNumElements())});
  }
  if (!type->isAggregateType()) fail_on(*type);
  Words members;
  if (type->isStructTy()) {
    for (const llvm::Type* member : type->subtypes()) members.push_back(this->type(member));
  }
  return module_.type(spv::OpTypeStruct, members);
}

void Values::keep_in_variable(const llvm::Value& value) {
  if (!variables_.contains(&value)) {
    variables_[&value] = module_.variable(spv::StorageClassFunction, type(value.getType()));
  }
}

void Values::define(const llvm::Value& value, Id id) {
  ids_[&value] = id;
  if (const Id variable = variables_.lookup(&value)) module_.perform(spv::OpStore, {variable, id});
}

Id Values::get(const llvm::Value* value) {
  if (const auto* known = llvm::dyn_cast<llvm::Constant>(value)) return constant(*known);
  if (!ids_.contains(value)) fail_on(*value);
  const Id variable = variables_.lookup(value);
  return variable == 0 ? ids_[value]
                       : module_.compute(spv::OpLoad, type(value->getType()), {variable});
}

Id Values::constant(const llvm::Constant& value) {
  llvm::Type* own = value.getType();
  if (own->isIntegerTy(1) && !llvm::isa<llvm::ConstantExpr>(value))
    return module_.truth(value.isOneValue());
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value)) {
    return module_.number(type(own), holder_of(own), integer->getZExtValue());
  }
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value)) {
    return module_.number(type(own), width_of(own),
                          real->getValueAPF().bitcastToAPInt().getZExtValue());
  }
  if (value.isNullValue() || llvm::isa<llvm::UndefValue>(value)) {
    return module_.constant(spv::OpConstantNull, type(own));
  }
  if (own->isAggregateType()) {
    Words members;
    for (unsigned i = 0; const llvm::Constant* member = value.getAggregateElement(i); ++i) {
      members.push_back(constant(*member));
    }
    return module_.constant(spv::OpConstantComposite, type(own), members);
  }
  // What is left is arithmetic on made-up addresses.
  llvm::Constant* folded = llvm::ConstantFoldConstant(&value, layout_);
  if (own->isPointerTy()) {
    folded = llvm::ConstantFoldCastOperand(llvm::Instruction::PtrToInt, folded,
                                           llvm::Type::getInt64Ty(own->getContext()), layout_);
  }
  if (!llvm::isa_and_nonnull<llvm::ConstantData>(folded)) fail_on(value);
  return constant(*folded);
}

Id Values::in_holder(const llvm::Type* type, std::uint64_t pattern) {
  return module_.number(module_.integer(holder_of(type)), holder_of(type), pattern);
}

Id Values::as_unsigned(const llvm::Value* value) {
  if (!value->getType()->isIntegerTy(1)) return get(value);
  return module_.compute(spv::OpSelect, module_.integer(32),
                         {get(value), module_.word(1), module_.word(0)});
}

Id Values::as_signed(const llvm::Value* value) {
  const llvm::Type* own = value->getType();
  const std::uint32_t spare = holder_of(own) - width_of(own);
  if (spare == 0) return get(value);
  const Id holder = module_.integer(holder_of(own));
  const Id raised =
      module_.compute(spv::OpShiftLeftLogical, holder, {as_unsigned(value), module_.word(spare)});
  return module_.compute(spv::OpShiftRightArithmetic, holder, {raised, module_.word(spare)});
}

Id Values::fit(Id number, const llvm::Type* type) {
  if (width_of(type) == holder_of(type)) return number;
  const Id mask = in_holder(type, llvm::maskTrailingOnes<std::uint64_t>(width_of(type)));
  number = module_.compute(spv::OpBitwiseAnd, module_.integer(holder_of(type)), {number, mask});
  if (!type->isIntegerTy(1)) return number;
  return module_.compute(spv::OpINotEqual, module_.boolean(), {number, module_.word(0)});
}

Id Values::resize(Id number, std::uint32_t from_bits, std::uint32_t to_bits, bool is_signed) {
  if (from_bits == to_bits) return number;
  return module_.compute(is_signed ? spv::OpSConvert : spv::OpUConvert, module_.integer(to_bits),
                         {number});
}

}  // namespace kiln::compiler::vulkan

#include "compiler/passes/reductions.hpp"

#include "compiler/item.hpp"

namespace kiln::compiler {

llvm::Constant* reduction_identity(llvm::LLVMContext& context, const Slot& slot) {
  llvm::Type* type = scalar_type(context, slot.element.scalar);
  const bool is_max = slot.kind == ParameterKind::max;
  if (type->isFloatingPointTy()) {
    return slot.kind == ParameterKind::sum ? llvm::ConstantFP::getNegativeZero(type)
                                           : llvm::ConstantFP::getInfinity(type, is_max);
  }
  if (slot.kind == ParameterKind::sum) return llvm::ConstantInt::get(type, 0);
  const unsigned bits = type->getIntegerBitWidth();
  const llvm::APInt highest = slot.element.scalar.kind == TypeKind::signed_int
                                  ? llvm::APInt::getSignedMaxValue(bits)
                                  : llvm::APInt::getMaxValue(bits);
  return llvm::ConstantInt::get(type, is_max ? ~highest : highest);
}

llvm::Value* combine(llvm::IRBuilder<>& builder, const Slot& slot, llvm::Value* a, llvm::Value* b) {
  namespace intrinsic = llvm::Intrinsic;
  const TypeKind kind = slot.element.scalar.kind;
  if (slot.kind == ParameterKind::sum) {
    return kind == TypeKind::floating ? builder.CreateFAdd(a, b) : builder.CreateAdd(a, b);
  }
  const bool is_max = slot.kind == ParameterKind::max;
  intrinsic::ID operation = is_max ? intrinsic::umax : intrinsic::umin;
  if (kind == TypeKind::floating)
    operation = is_max ? intrinsic::maximumnum : intrinsic::minimumnum;
  if (kind == TypeKind::signed_int) operation = is_max ? intrinsic::smax : intrinsic::smin;
  return builder.CreateBinaryIntrinsic(operation, a, b);
}

void reset_accumulator(llvm::IRBuilder<>& builder, const Slot& slot, llvm::Value* accumulator) {
  for (std::uint64_t at = 0; at < slot.element.size(); at += slot.element.scalar.size) {
    builder.CreateStore(reduction_identity(builder.getContext(), slot),
                        at_offset(builder, accumulator, at));
  }
}

void combine_into(llvm::IRBuilder<>& builder, const Slot& slot, llvm::Value* into,
                  llvm::Value* from) {
  llvm::Type* type = scalar_type(builder.getContext(), slot.element.scalar);
  for (std::uint64_t at = 0; at < slot.element.size(); at += slot.element.scalar.size) {
    llvm::Value* target = at_offset(builder, into, at);
    llvm::Value* old = builder.CreateLoad(type, target);
    llvm::Value* more = builder.CreateLoad(type, at_offset(builder, from, at));
    builder.CreateStore(combine(builder, slot, old, more), target);
  }
}

}  // namespace kiln::compiler

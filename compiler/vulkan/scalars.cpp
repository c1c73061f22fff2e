// Small rewrites that leave a kernel with plain scalar instructions.
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Value;

Value* pack_bits(llvm::IRBuilder<>& builder, Value* value, llvm::IntegerType* whole) {
  auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  if (vector == nullptr) return builder.CreateBitCast(value, whole);
  const std::uint64_t width = vector->getScalarSizeInBits();
  Value* bits = llvm::ConstantInt::get(whole, 0);
  for (std::uint64_t i = 0; i < vector->getNumElements(); ++i) {
    Value* part =
        builder.CreateBitCast(builder.CreateExtractElement(value, i), builder.getIntNTy(width));
    bits = builder.CreateOr(bits, builder.CreateShl(builder.CreateZExt(part, whole), i * width));
  }
  return bits;
}

Value* unpack_bits(llvm::IRBuilder<>& builder, Value* bits, llvm::Type* type) {
  auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  if (vector == nullptr) return builder.CreateBitCast(bits, type);
  const std::uint64_t width = vector->getScalarSizeInBits();
  Value* value = llvm::PoisonValue::get(type);
  for (std::uint64_t i = 0; i < vector->getNumElements(); ++i) {
    Value* part =
        builder.CreateTrunc(builder.CreateLShr(bits, i * width), builder.getIntNTy(width));
    value = builder.CreateInsertElement(value,
                                        builder.CreateBitCast(part, vector->getElementType()), i);
  }
  return value;
}

}  // namespace

void expose_operands(llvm::Function& kernel) {
  llvm::SmallVector<llvm::Constant*> globals;
  for (llvm::GlobalVariable& global : kernel.getParent()->globals()) globals.push_back(&global);
  llvm::convertUsersOfConstantsToInstructions(globals, &kernel);

  for (llvm::Instruction* call : find_all<llvm::IntrinsicInst>(kernel)) {
    if (!llvm::cast<llvm::IntrinsicInst>(call)->isAssumeLikeIntrinsic()) continue;
    replace(*call, call->use_empty() ? nullptr : llvm::PoisonValue::get(call->getType()));
  }
}

void expand_vector_casts(llvm::Function& kernel) {
  for (llvm::Instruction* cast : find_all<llvm::BitCastInst>(kernel)) {
    Value* source = cast->getOperand(0);
    if (!source->getType()->isVectorTy() && !cast->getType()->isVectorTy()) continue;
    llvm::IRBuilder<> builder(cast);
    llvm::IntegerType* whole = builder.getIntNTy(cast->getType()->getPrimitiveSizeInBits());
    replace(*cast, unpack_bits(builder, pack_bits(builder, source, whole), cast->getType()));
  }
}

void expand_addresses(llvm::Function& kernel) {
  for (llvm::Instruction* address : find_all<llvm::GetElementPtrInst>(kernel)) {
    llvm::IRBuilder<> builder(address);
    Value* offset = llvm::emitGEPOffset(&builder, kernel.getDataLayout(), address);
    Value* base = builder.CreatePtrToInt(address->getOperand(0), builder.getInt64Ty());
    replace(*address, builder.CreateIntToPtr(builder.CreateAdd(base, offset), address->getType()));
  }
  // As integers, addresses can be simplified across these.
  for (llvm::Instruction* cast : find_all<llvm::AddrSpaceCastInst>(kernel)) {
    llvm::IRBuilder<> builder(cast);
    Value* address = builder.CreatePtrToInt(cast->getOperand(0), builder.getInt64Ty());
    replace(*cast, builder.CreateIntToPtr(address, cast->getType()));
  }
}

}  // namespace kiln::compiler::vulkan

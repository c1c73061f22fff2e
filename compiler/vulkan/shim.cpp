#include "compiler/vulkan/shim.hpp"

#include <llvm/IR/Module.h>

#include <array>
#include <spirv/unified1/spirv.hpp>

#include "compiler/item.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Value;

// Maps a float's bits to a signed integer that orders alike, with -0 below +0, and back.
Value* flip_negative(llvm::IRBuilder<>& builder, Value* bits) {
  const unsigned width = bits->getType()->getIntegerBitWidth();
  return builder.CreateXor(bits, builder.CreateLShr(builder.CreateAShr(bits, width - 1), 1));
}

}  // namespace

llvm::Function* VulkanShim::start_kernel(llvm::IRBuilder<>& builder, llvm::Module& module,
                                         const std::string& name, llvm::Type* parameter,
                                         unsigned /*threads*/) const {
  llvm::Function* kernel =
      start_function(builder, module,
                     llvm::FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false), name);
  llvm::AttrBuilder attributes(module.getContext());
  attributes.addDereferenceableAttr(module.getDataLayout().getTypeAllocSize(parameter))
      .addAlignmentAttr(sizeof(std::uint64_t))
      .addAttribute(llvm::Attribute::NoAlias)
      .addAttribute(llvm::Attribute::ReadOnly);
  kernel->addParamAttrs(0, attributes);
  return kernel;
}

Value* VulkanShim::place(llvm::IRBuilder<>& builder, Place what, unsigned axis) const {
  const auto read = [&](spv::BuiltIn which) {
    constexpr std::array kAxes{Operation::builtin_x, Operation::builtin_y, Operation::builtin_z};
    return emit(builder, kAxes.at(axis), which, builder.getInt32Ty());
  };
  if (what == Place::thread) return read(spv::BuiltInLocalInvocationId);
  if (what == Place::block) return read(spv::BuiltInWorkgroupId);
  Value* threads = read(spv::BuiltInWorkgroupSize);
  return what == Place::block_threads
             ? threads
             : builder.CreateNUWMul(read(spv::BuiltInNumWorkgroups), threads);
}

void VulkanShim::barrier(llvm::IRBuilder<>& builder) const {
  emit(builder, Operation::barrier, 0, builder.getVoidTy());
}

Value* VulkanShim::is_local(llvm::IRBuilder<>& builder, Value* pointer) const {
  Value* address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  return builder.CreateICmpEQ(builder.CreateLShr(address, 48),
                              builder.getInt64(kFirstArrayTag >> 16U));
}

WavePlace VulkanShim::wave_place(llvm::IRBuilder<>& builder) const {
  return {
      emit(builder, Operation::subgroup, spv::OpGroupNonUniformElect, builder.getInt1Ty()),
      emit(builder, Operation::subgroup_builtin, spv::BuiltInSubgroupId, builder.getInt32Ty()),
      emit(builder, Operation::subgroup_builtin, spv::BuiltInNumSubgroups, builder.getInt32Ty())};
}

Value* VulkanShim::reduce(llvm::IRBuilder<>& builder, const Slot& slot, Value* value) const {
  llvm::Type* type = value->getType();
  if (type->getScalarSizeInBits() < 32) {
    const bool is_signed = slot.element.scalar.kind == TypeKind::signed_int;
    return builder.CreateTrunc(
        reduce(builder, slot, builder.CreateIntCast(value, builder.getInt32Ty(), is_signed)), type);
  }
  const auto across = [&](spv::Op opcode, Value* own) {
    return emit(builder, Operation::subgroup, opcode, own->getType(), own);
  };
  const bool is_max = slot.kind == ParameterKind::max;
  const spv::Op signed_extreme = is_max ? spv::OpGroupNonUniformSMax : spv::OpGroupNonUniformSMin;
  if (type->isFloatingPointTy()) {
    if (slot.kind == ParameterKind::sum) return across(spv::OpGroupNonUniformFAdd, value);
    // An accumulator of Min or Max is never NaN.
    Value* bits = builder.CreateBitCast(value, builder.getIntNTy(type->getScalarSizeInBits()));
    return builder.CreateBitCast(
        flip_negative(builder, across(signed_extreme, flip_negative(builder, bits))), type);
  }
  if (slot.kind == ParameterKind::sum) return across(spv::OpGroupNonUniformIAdd, value);
  if (slot.element.scalar.kind == TypeKind::signed_int) return across(signed_extreme, value);
  return across(is_max ? spv::OpGroupNonUniformUMax : spv::OpGroupNonUniformUMin, value);
}

}  // namespace kiln::compiler::vulkan

#include "compiler/passes/arguments.hpp"

#include <llvm/IR/MDBuilder.h>

#include <kiln/kernel/abi.hpp>

#include "compiler/item.hpp"
#include "image/argument_layout.hpp"

namespace kiln::compiler {
namespace {

// Knowing that an extent is not negative lets one unsigned comparison check both ends.
llvm::Value* not_negative(llvm::Value* load) {
  llvm::cast<llvm::LoadInst>(load)->setMetadata(
      llvm::LLVMContext::MD_range,
      llvm::MDBuilder(load->getContext())
          .createRange(llvm::APInt(64, 0), llvm::APInt::getSignedMinValue(64)));
  return load;
}

}  // namespace

void mark_unaliased(llvm::Function& function, unsigned position, const ArgumentLayout& layout,
                    const Variant& variant) {
  for (std::size_t i = 0; i < layout.slots.size(); ++i) {
    const Slot& slot = layout.slots[i];
    if (slot.is_window() ? assumptions_of(variant, i).unaliased : !passed_directly(slot)) {
      function.addParamAttr(position, llvm::Attribute::NoAlias);
    }
    if (slot.kind == ParameterKind::field) {
      function.addParamAttr(position + 1, llvm::Attribute::NoAlias);
      function.addParamAttr(position + 2, llvm::Attribute::NoAlias);
    }
    position += parameter_count(slot);
  }
}

llvm::Value* ArgumentBlock::load(llvm::Type* type, std::uint64_t offset) const {
  llvm::LoadInst* value =
      builder_.CreateAlignedLoad(type, at_offset(builder_, block_, offset), llvm::Align(kWord));
  value->setMetadata(llvm::LLVMContext::MD_noundef, llvm::MDNode::get(type->getContext(), {}));
  return value;
}

llvm::Value* ArgumentBlock::word(std::uint64_t offset) const {
  return load(builder_.getInt64Ty(), offset);
}

llvm::Value* ArgumentBlock::pointer(std::uint64_t offset) const {
  return builder_.CreateAddrSpaceCast(load(builder_.getPtrTy(address_space_), offset),
                                      builder_.getPtrTy());
}

llvm::Value* ArgumentBlock::results() const {
  return pointer(offsetof(device_abi::LaunchHeader, results));
}

llvm::Value* ArgumentBlock::origin(int axis) const {
  return word(offsetof(device_abi::LaunchHeader, origin) + (kWord * axis));
}

llvm::Value* ArgumentBlock::extent(int axis) const {
  return not_negative(word(offsetof(device_abi::LaunchHeader, extent) + (kWord * axis)));
}

std::vector<llvm::Value*> ArgumentBlock::slot(const Slot& slot, const Assumptions& assumed) const {
  if (passed_directly(slot)) {
    llvm::Type* type = scalar_type(builder_.getContext(), slot.element.scalar);
    if (slot.kind != ParameterKind::constant || !assumed.fixed) return {load(type, slot.offset)};
    const llvm::APInt bits = llvm::APInt(64, assumed.value).trunc(slot.element.scalar.size * 8);
    return {builder_.CreateBitCast(builder_.getInt(bits), type)};
  }
  if (slot.kind == ParameterKind::field) {
    return {pointer(slot.offset), pointer(slot.offset + kWord), pointer(slot.offset + (2 * kWord))};
  }
  if (slot.kind != ParameterKind::view) return {at_offset(builder_, block_, slot.offset)};

  std::vector<llvm::Value*> values{pointer(slot.offset)};
  for (int axis = 0; axis < slot.rank; ++axis) {
    values.push_back(not_negative(word(slot.offset + (kWord * values.size()))));
  }
  for (int axis = 0; axis < slot.rank; ++axis) {
    values.push_back(assumed.unit_stride && axis == slot.rank - 1
                         ? builder_.getInt64(slot.element.size())
                         : word(slot.offset + (kWord * values.size())));
  }
  return values;
}

}  // namespace kiln::compiler

// How a target's wrapper reads a launch's argument block.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <kiln/image.hpp>
#include <vector>

#include "image/argument_layout.hpp"

namespace kiln::compiler {

class ArgumentBlock {
 public:
  /// The block's addresses are known to point into `address_space`.
  ArgumentBlock(llvm::IRBuilder<>& builder, llvm::Value* block, unsigned address_space = 0)
      : builder_(builder), block_(block), address_space_(address_space) {}

  llvm::Value* word(std::uint64_t offset) const;
  llvm::Value* pointer(std::uint64_t offset) const;

  /// Members of the device_abi::LaunchHeader.
  llvm::Value* results() const;
  llvm::Value* origin(int axis) const;
  llvm::Value* extent(int axis) const;

  /// The item function's arguments for a slot that is no reduction, with what a variant assumes
  /// folded to constants.
  std::vector<llvm::Value*> slot(const Slot& slot, const Assumptions& assumed) const;

 private:
  llvm::Value* load(llvm::Type* type, std::uint64_t offset) const;

  llvm::IRBuilder<>& builder_;
  llvm::Value* block_;
  unsigned address_space_;
};

/// Says which of a function's pointers share no memory that is written. It has an item's
/// parameters for the slots from `position` on.
void mark_unaliased(llvm::Function& function, unsigned position, const ArgumentLayout& layout,
                    const Variant& variant);

inline Assumptions assumptions_of(const Variant& variant, std::size_t slot) {
  return slot < variant.slots.size() ? variant.slots[slot] : Assumptions{};
}

}  // namespace kiln::compiler

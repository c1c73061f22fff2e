// Loads, stores and atomics of any size, as operations on the words of an array.
#pragma once

#include "compiler/vulkan/passes.hpp"

namespace llvm {
class Instruction;
class Use;
}  // namespace llvm

namespace kiln::compiler::vulkan {

/// Of a load, a store or an atomic update.
llvm::Value* address_of(const llvm::Instruction& access);
/// Whether the operand is such an address.
bool is_address(const llvm::Use& operand);

/// Replaces an access whose address lies in the shader's array of that number.
void move_to_array(llvm::Instruction& access, unsigned number, const WordArray& array);

}  // namespace kiln::compiler::vulkan

// The pack's code for single instructions of the item.
#pragma once

#include "compiler/cpu/lanes/pack.hpp"

namespace kiln::compiler::lanes {

/// Whether one vector operation does the instruction for all lanes. Not so for memory accesses.
bool has_vector_form(const llvm::Instruction& instruction, const Shapes& shapes);

/// The widest vector form that the C library has of a call, for at most `lanes`. It may be null.
llvm::Function* library_form(const llvm::Instruction& instruction, unsigned lanes);

/// Whether it turns a 64-bit integer with a stride into a float, which has a quick path.
bool converts_index(const llvm::Instruction& instruction, const Shapes& shapes);

/// For any instruction but a phi, a terminator, an alloca, a check or a member of a group.
void emit_instruction(Pack& pack, llvm::Instruction& instruction);

/// Repeats instructions for each active lane in turn. With `loops`, the code is short and slow.
/// Returns their values as vectors, and null for those without one.
std::vector<llvm::Value*> emit_lane_by_lane(Pack& pack,
                                            llvm::ArrayRef<llvm::Instruction*> instructions,
                                            bool loops);

}  // namespace kiln::compiler::lanes

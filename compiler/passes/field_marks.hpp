// The calls through which kiln/kernel/field.hpp tells the compiler what a kernel does to a field.
#pragma once

#include <kiln/signature.hpp>

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

namespace kiln::compiler {

/// The operands of the two marks that a portable module keeps. Each returns its `value`.
namespace mark {
inline constexpr unsigned kBase = 0;
inline constexpr unsigned kValue = 1;
inline constexpr unsigned kCoordinates = 2;  ///< Four, with the last axis in the last place.
inline constexpr unsigned kQuery = 6;        ///< Of an answer.
}  // namespace mark

/// The address of a cell, which may be inactive.
bool is_cell_mark(const llvm::Instruction& instruction);
/// The answer to a device_abi::CellQuery.
bool is_answer_mark(const llvm::Instruction& instruction);

/// For a flattened item: makes each write to an inactive cell a failure, and notes in `signature`
/// which fields it activates and deactivates in.
void read_field_marks(llvm::Function& item, Signature& signature);

/// Returns whether there were any.
bool remove_field_marks(llvm::Function& item);

}  // namespace kiln::compiler

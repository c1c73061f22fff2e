// Failures as instructions. A failure in any lane ends the whole pack, so a check need not split
// the lanes as a branch would.
#pragma once

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

namespace kiln::compiler::lanes {

/// Whether this is a call `void (i1 fails, i32 site, i64 words...)` that fold_failures made.
bool is_check(const llvm::Instruction& instruction);

/// Replaces each call of kFailFunction, and where it can the branch to it, by a check. No block
/// ends in `unreachable` afterwards.
void fold_failures(llvm::Function& item);

}  // namespace kiln::compiler::lanes

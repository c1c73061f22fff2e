#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

namespace llvm {
class DebugLoc;
class Function;
class Instruction;
class Value;
}  // namespace llvm

namespace kiln::compiler {

/// The functions through which source and IR report: void (ptr format, ptr kinds, ptr words).
inline constexpr const char* kSourceFailFunction = "__kiln_fail";
inline constexpr const char* kSourcePrintFunction = "__kiln_print";

/// Adds a call of kSourceFailFunction. `words` are i64.
void insert_failure(llvm::Instruction& before, const llvm::DebugLoc& line, llvm::StringRef format,
                    llvm::StringRef kinds = "", llvm::ArrayRef<llvm::Value*> words = {});

/// Turns what would trap or poison into reported failures: integer division by zero or with
/// overflow, traps, and unreachable code. It must run before any pass can assume they never happen.
void add_guards(llvm::Function& function);

}  // namespace kiln::compiler

#pragma once

namespace llvm {
class Function;
}

namespace kiln::compiler {

/// The functions through which source and IR report: void (ptr format, ptr kinds, ptr words).
inline constexpr const char* kSourceFailFunction = "__kiln_fail";
inline constexpr const char* kSourcePrintFunction = "__kiln_print";

/// Turns what would trap or poison into reported failures: integer division by zero or with
/// overflow, traps, and unreachable code. It must run before any pass can assume they never happen.
void add_guards(llvm::Function& function);

}  // namespace kiln::compiler

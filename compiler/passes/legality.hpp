// Refuses, by name and line, what some device could not run. Every target gets the same answer.
#pragma once

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace kiln::compiler {

void check_module(const llvm::Module& module);

/// Checks one function as the front end made it, before any pass has to understand it.
void check_instructions(const llvm::Function& function);

/// Checks what is only known once an item function is flat: its calls, globals and locals.
void check_item(llvm::Function& item);

}  // namespace kiln::compiler

// The last steps that every LLVM-based target shares.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace kiln::compiler {

/// The target must be registered and `processor` known to it.
std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& triple,
                                                  const std::string& processor,
                                                  const std::string& features, bool optimise);

/// Gives a portable module the machine's triple and data layout.
void retarget(llvm::Module& module, const llvm::TargetMachine& machine);

std::string emit_object(llvm::Module& module, llvm::TargetMachine& machine);
std::string emit_assembly(llvm::Module& module, llvm::TargetMachine& machine);

/// Links one object, with LLD in process, into an ELF shared object that has no undefined symbol.
std::vector<std::byte> link_shared_object(const std::string& object,
                                          const std::vector<std::string>& arguments);

/// The same for WebAssembly. Its loader provides the functions that it leaves undefined.
std::vector<std::byte> link_side_module(const std::string& object);

}  // namespace kiln::compiler

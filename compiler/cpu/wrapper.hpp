#pragma once

#include <kiln/image.hpp>
#include <kiln/signature.hpp>

namespace llvm {
class Module;
}

namespace kiln::compiler {

/// Adds the abi::CpuEntry that `entry.symbol` names, and its functions: the loop over work items
/// with the item function inlined, and the one that combines reductions.
void add_cpu_entry(llvm::Module& module, const Signature& signature, const Entry& entry);

}  // namespace kiln::compiler

#pragma once

#include <kiln/image.hpp>
#include <kiln/signature.hpp>

#include "compiler/cpu/row.hpp"

namespace llvm {
class Module;
}

namespace kiln::compiler {

/// Adds the device_abi::CpuEntry that `entry.symbol` names, and its functions: the loop over work
/// items with the item function inlined, and the one that combines reductions.
void add_cpu_entry(llvm::Module& module, const Signature& signature, Entry& entry,
                   const CpuTools& tools);

}  // namespace kiln::compiler

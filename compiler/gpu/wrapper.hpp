// The kernels that image/gpu_abi.hpp describes, for every vendor.
#pragma once

#include <kiln/image.hpp>
#include <kiln/signature.hpp>

#include "compiler/gpu/shim.hpp"

namespace kiln::compiler {

/// Adds the kernel that `entry.symbol` names, with `item` inlined, and its finish kernel if it has
/// reductions. Sets `entry.partial_bytes`.
void add_gpu_entry(llvm::Module& module, const GpuShim& shim, const Signature& signature,
                   Entry& entry, llvm::Function& item);

}  // namespace kiln::compiler

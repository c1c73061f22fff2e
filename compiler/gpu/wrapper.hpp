// The kernels that image/gpu_abi.hpp describes, for every vendor.
#pragma once

#include <kiln/image.hpp>
#include <kiln/signature.hpp>

#include "compiler/gpu/shim.hpp"

namespace kiln::compiler {

/// Adds the kernel that `entry.symbol` names, with the item function inlined, and its finish kernel
/// if it has reductions. Sets `entry.partial_bytes`.
void add_gpu_entry(llvm::Module& module, const GpuShim& shim, const Signature& signature,
                   Entry& entry);

/// Marks the optimised kernel's loads of what nothing writes during the launch. NVIDIA then uses
/// its read-only cache, and AMD its scalar unit.
void mark_read_only_loads(llvm::Module& module, const Signature& signature, const Entry& entry);

}  // namespace kiln::compiler

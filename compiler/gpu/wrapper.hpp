// The kernels that image/gpu_abi.hpp describes, for every vendor.
#pragma once

#include <kiln/image.hpp>
#include <kiln/signature.hpp>

#include "compiler/gpu/shim.hpp"
#include "compiler/groups/pieces.hpp"

namespace kiln::compiler {

/// Adds the kernel that `entry.symbol` names, with `item` inlined, and its finish kernel if it has
/// reductions. Sets what `entry` says of partials and groups. An item with no Group is one piece.
void add_gpu_entry(llvm::Module& module, const GpuShim& shim, const Signature& signature,
                   Entry& entry, const Pieces& item);

}  // namespace kiln::compiler

// Math on a GPU: the chip's instructions where they are exact, and else a bitcode library.
#pragma once

#include "compiler/gpu/shim.hpp"

namespace kiln::compiler {

/// Replaces libm's names, frem and the intrinsics that a GPU cannot select or only approximates.
/// The library is read only if something needs it, and what is linked is marked for inlining.
void link_gpu_math(llvm::Module& module, const GpuShim& shim);

/// Throws if the optimised module still needs something that is not there.
void check_all_resolved(const llvm::Module& module, const GpuShim& shim);

}  // namespace kiln::compiler

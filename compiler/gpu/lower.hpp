#pragma once

#include "compiler/gpu/shim.hpp"
#include "image/module_contents.hpp"

namespace llvm {
class TargetMachine;
}

namespace kiln::compiler {

/// Turns a portable module into optimised kernels for `image.entries`, ready for code generation.
void lower_for_gpu(llvm::Module& module, llvm::TargetMachine& machine, const GpuShim& shim,
                   const ModuleContents& contents, Image& image);

}  // namespace kiln::compiler

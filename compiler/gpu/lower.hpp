#pragma once

#include "compiler/gpu/shim.hpp"
#include "image/module_contents.hpp"

namespace llvm {
class TargetLibraryInfoImpl;
class TargetMachine;
}  // namespace llvm

namespace kiln::compiler {

class Optimizer;

/// Tells LLVM that it may assume no C library.
llvm::TargetLibraryInfoImpl no_gpu_library(const llvm::TargetMachine& machine);

/// The first half of lower_for_gpu(): wraps the items and links their math, but optimises nothing.
void add_gpu_kernels(llvm::Module& module, llvm::TargetMachine& machine, Optimizer& optimizer,
                     const GpuShim& shim, const ModuleContents& contents,
                     std::vector<Entry>& entries);

/// Turns a portable module into optimised kernels for `image.entries`, ready for code generation.
void lower_for_gpu(llvm::Module& module, llvm::TargetMachine& machine, const GpuShim& shim,
                   const ModuleContents& contents, Image& image);

}  // namespace kiln::compiler

#include "compiler/gpu/lower.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/gpu/math.hpp"
#include "compiler/gpu/memory.hpp"
#include "compiler/gpu/wrapper.hpp"
#include "compiler/item.hpp"
#include "compiler/machine_code.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/targets.hpp"

namespace kiln::compiler {

llvm::TargetLibraryInfoImpl no_gpu_library(const llvm::TargetMachine& machine) {
  llvm::TargetLibraryInfoImpl library(machine.getTargetTriple());
  library.disableAllFunctions();
  return library;
}

void add_gpu_kernels(llvm::Module& module, llvm::TargetMachine& machine, Optimizer& optimizer,
                     const GpuShim& shim, const ModuleContents& contents,
                     std::vector<Entry>& entries) {
  retarget(module, machine);
  // The tables of other kernels must go, or one could be refused on their behalf.
  for (llvm::Function& item : module) {
    if (!item.isDeclaration()) item.setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
  optimizer.run(module, "globaldce");
  for (llvm::Function& item : module) {
    if (item.isDeclaration()) continue;
    item.setLinkage(llvm::GlobalValue::InternalLinkage);
    normalise_atomics(item, shim);
  }
  for (const Entry& entry : entries) {
    read_arguments_in_place(*module.getFunction(item_symbol(entry.kernel)),
                            signature_of(contents, entry));
  }
  place_variables(module);
  for (Entry& entry : entries) {
    add_gpu_entry(module, shim, signature_of(contents, entry), entry);
  }
  link_gpu_math(module, shim);
  verify(module, "adding the GPU wrappers");
}

void lower_for_gpu(llvm::Module& module, llvm::TargetMachine& machine, const GpuShim& shim,
                   const ModuleContents& contents, Image& image) {
  const llvm::TargetLibraryInfoImpl library = no_gpu_library(machine);
  // Even with `debug`: unoptimised code would keep its arguments and views in local memory.
  Optimizer optimizer(machine, library, Effort::scalar);
  add_gpu_kernels(module, machine, optimizer, shim, contents, image.entries);
  optimizer.optimize(module);
  for (const Entry& entry : image.entries) {
    mark_read_only_loads(module, signature_of(contents, entry), entry);
  }
  for (llvm::Function& kernel : module) finish_atomics(kernel, shim);
  check_all_resolved(module, shim);
  verify(module, "optimising for the GPU");
}

}  // namespace kiln::compiler

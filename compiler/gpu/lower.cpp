#include "compiler/gpu/lower.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/gpu/addresses.hpp"
#include "compiler/gpu/math.hpp"
#include "compiler/gpu/memory.hpp"
#include "compiler/gpu/wrapper.hpp"
#include "compiler/item.hpp"
#include "compiler/machine_code.hpp"
#include "compiler/passes/field_marks.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/passes/specialise.hpp"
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
    remove_field_marks(item);
    normalise_atomics(item, shim);
  }
  for (const Entry& entry : entries) {
    read_arguments_in_place(*module.getFunction(item_symbol(entry.kernel)),
                            signature_of(contents, entry));
  }
  place_variables(module);
  const llvm::TargetLibraryInfoImpl library = no_gpu_library(machine);
  for (Entry& entry : entries) {
    const Signature& signature = signature_of(contents, entry);
    llvm::Function& item = copy_of(*module.getFunction(item_symbol(entry.kernel)));
    if (entry.variant.narrow) narrow_offsets(item, signature);
    const auto has_layout = [](const Assumptions& slot) { return !slot.layout.empty(); };
    if (signature.has_group() || std::ranges::any_of(entry.variant.slots, has_layout)) {
      specialise_item(item, signature, entry.variant, optimizer, library);
    }
    Pieces cut{.pieces = {{.function = &item}}};
    if (signature.has_group()) {
      optimizer.run(item, kBeforeCutting);
      cut = cut_at_barriers(item, signature, entry.variant, Keeping::per_thread);
      for (const Piece& piece : cut.pieces) optimizer.run(*piece.function, kAfterCutting);
    }
    add_gpu_entry(module, shim, signature, entry, cut);
    for (const Piece& piece : cut.pieces) piece.function->eraseFromParent();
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
    llvm::Function& kernel = *module.getFunction(entry.symbol);
    mark_read_only_loads(kernel, signature_of(contents, entry), entry.variant);
    raise_alignments(kernel);
  }
  for (llvm::Function& kernel : module) finish_atomics(kernel, shim);
  check_all_resolved(module, shim);
  verify(module, "optimising for the GPU");
}

}  // namespace kiln::compiler

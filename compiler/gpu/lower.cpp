#include "compiler/gpu/lower.hpp"

#include <fmt/core.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/gpu/addresses.hpp"
#include "compiler/gpu/batch.hpp"
#include "compiler/gpu/loops.hpp"
#include "compiler/gpu/math.hpp"
#include "compiler/gpu/memory.hpp"
#include "compiler/gpu/wrapper.hpp"
#include "compiler/item.hpp"
#include "compiler/machine_code.hpp"
#include "compiler/passes/field_marks.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/passes/specialise.hpp"
#include "compiler/targets.hpp"
#include "image/gpu_abi.hpp"

namespace kiln::compiler {

llvm::TargetLibraryInfoImpl no_gpu_library(const llvm::TargetMachine& machine) {
  llvm::TargetLibraryInfoImpl library(machine.getTargetTriple());
  library.disableAllFunctions();
  return library;
}

namespace {

// Chooses how the entry's items share threads and waves.
void tune(GpuItem& item, const Signature& signature, Entry& entry,
          const llvm::TargetLibraryInfoImpl& library) {
  const int rank = signature.index_rank;
  entry.uneven = rank > 1 && !entry.variant.listed && has_uneven_loops(*item.single, library);
  if (entry.uneven) entry.notes.emplace_back("compact waves, since its loops differ between items");
  overlap_iterations(*item.single, library);

  const bool reduces = std::ranges::any_of(lay_out_arguments(signature).slots, &Slot::is_reduction);
  if (rank == 0 || entry.variant.listed || (reduces && rank > 1)) return;
  item.batch = add_batch(*item.single, signature, abi::batch_axis(rank));
  if (item.batch == nullptr) return;
  entry.lanes = kBatchItems;
  entry.notes.push_back(fmt::format("{} items per thread in large launches", kBatchItems));
}

}  // namespace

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
  const bool tunes = shim.is_tuned() && contents.options.lanes != 1 && !contents.options.debug;
  const llvm::TargetLibraryInfoImpl library = no_gpu_library(machine);
  for (Entry& entry : entries) {
    const Signature& signature = signature_of(contents, entry);
    GpuItem item{&copy_of(*module.getFunction(item_symbol(entry.kernel)))};
    if (entry.variant.narrow) narrow_offsets(*item.single, signature);
    const auto has_layout = [](const Assumptions& slot) { return !slot.layout.empty(); };
    if (tunes || std::ranges::any_of(entry.variant.slots, has_layout)) {
      specialise_item(*item.single, signature, entry.variant, optimizer, library);
    }
    if (tunes) tune(item, signature, entry, library);
    add_gpu_entry(module, shim, signature, entry, item);
    item.single->eraseFromParent();
    if (item.batch != nullptr) item.batch->eraseFromParent();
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

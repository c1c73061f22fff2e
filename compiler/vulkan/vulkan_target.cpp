// The Vulkan target: item functions to SPIR-V, by way of the GPUs' shared wrapper.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/gpu/lower.hpp"
#include "compiler/gpu/memory.hpp"
#include "compiler/nvptx/machine.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/targets.hpp"
#include "compiler/vulkan/shim.hpp"
#include "compiler/vulkan/write_shader.hpp"

namespace kiln::compiler::vulkan {
namespace {

using FeatureList = std::vector<std::string>;

bool is_irreducible(llvm::Function& kernel) {
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  llvm::ReversePostOrderTraversal order(&kernel);
  return llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, loops);
}

// Makes one build of each of some entries.
class BuildMaker {
 public:
  BuildMaker(llvm::Module& module, const ModuleContents& contents, const FeatureList& offered,
             SpirvIds& ids)
      : module_(module),
        contents_(contents),
        offered_(offered),
        ids_(ids),
        shim_(Features(offered).offers(device_abi::kVulkanSubgroups)),
        // NVIDIA's costs suit any GPU, and keep LLVM from copying code around divergent branches.
        machine_(nvptx_machine()),
        library_(no_gpu_library(*machine_)),
        optimizer_(*machine_, library_, Effort::scalar) {}

  std::vector<VulkanBuild> make(std::vector<Entry>& entries) {
    mark_own_fma(module_);
    for (llvm::Function& item : module_) inline_fast_math(item);
    add_gpu_kernels(module_, *machine_, optimizer_, shim_, contents_, entries);
    optimizer_.run(module_, "always-inline,function(sroa,early-cse)");
    // This early, LLVM cannot yet have mixed up the addresses of a launch's own words with others.
    for (const Entry& entry : entries) {
      read_parameter_words(*module_.getFunction(entry.symbol));
      if (llvm::Function* finish = finish_of(entry)) read_parameter_words(*finish);
    }
    optimizer_.optimize(module_);

    std::vector<VulkanBuild> builds;
    builds.reserve(entries.size());
    for (const Entry& entry : entries) builds.push_back(make(entry));
    verify(module_, "lowering for Vulkan");
    return builds;
  }

 private:
  llvm::Function* finish_of(const Entry& entry) const {
    return module_.getFunction(entry.symbol + std::string(device_abi::kGpuFinishSuffix));
  }

  VulkanBuild make(const Entry& entry) {
    const std::uint64_t cap_site = kernel_of(contents_, entry).sites.size();
    Features features(offered_);
    VulkanBuild build{.fast_math = contents_.options.fast_math};
    llvm::Function& kernel = *module_.getFunction(entry.symbol);
    simplify(kernel, features);
    build.item_loops = is_irreducible(kernel) || items_have_loops(kernel);
    build.kernel = lower(kernel, features, cap_site);
    if (llvm::Function* finish = finish_of(entry)) {
      simplify(*finish, features);
      build.finish = lower(*finish, features, cap_site);
    }
    build.needs = features.needed();
    return build;
  }

  // Leaves scalars, simple accesses, and all the loops that there will be.
  void simplify(llvm::Function& kernel, Features& features) {
    finish_atomics(kernel, shim_);
    expand_atomics(kernel, features);
    expand_copies(kernel);
    expand_vector_casts(kernel);
    optimizer_.run(kernel, "scalarizer<load-store>,instsimplify,unreachableblockelim");
    make_arithmetic_exact(kernel, features);
    expose_operands(kernel);
    split_accesses(kernel);
  }

  VulkanShader lower(llvm::Function& kernel, Features& features, std::uint64_t cap_site) {
    VulkanShader shader;
    guard_against_loop_cap(kernel, features, cap_site);
    read_parameter_words(kernel);
    read_rest_from_memory(kernel);
    move_tables(kernel, shader);
    const std::vector<WordArray> arrays = move_to_arrays(kernel);
    expand_addresses(kernel);
    // It narrows offsets into arrays to 32 bits. It also makes intrinsics, so it must come first.
    optimizer_.run(kernel, "early-cse,instcombine<no-verify-fixpoint>,simplifycfg");

    expose_operands(kernel);
    expand_addresses(kernel);
    expand_float_intrinsics(kernel, features);
    expand_integer_intrinsics(kernel);
    optimizer_.run(kernel, "unreachableblockelim,instsimplify,dce");
    split_wide_integers(kernel);
    optimizer_.run(kernel, "instsimplify,early-cse,dce,lower-switch,unreachableblockelim");
    // LLVM 22's fix-irreducible miscompiles code that has critical edges.
    if (is_irreducible(kernel)) optimizer_.run(kernel, "break-crit-edges,fix-irreducible");
    choose_pushed_words(kernel, shader);
    shader.spirv = write_shader(kernel, arrays, shader.pushed.size(), features, ids_);
    return shader;
  }

  llvm::Module& module_;
  const ModuleContents& contents_;
  const FeatureList& offered_;
  SpirvIds& ids_;
  VulkanShim shim_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::TargetLibraryInfoImpl library_;
  Optimizer optimizer_;
};

// A device names its features. Ahead of time, builds are for a recent GPU, an older one, and any.
std::vector<FeatureList> feature_lists(const Target& target) {
  if (!target.features.empty()) return {target.features};
  const FeatureList older{
      std::string(device_abi::kVulkanSubgroups), std::string(device_abi::kVulkanLongLoops),
      std::string(device_abi::kVulkanSingle.fma), std::string(device_abi::kVulkanDouble.fma)};
  FeatureList recent = older;
  recent.emplace_back(device_abi::kVulkanFloat32AtomicAdd);
  return {recent, older, {}};
}

void generate(llvm::Module& module, const ModuleContents& contents, Image& image) {
  VulkanCode code(image.entries.size());
  SpirvIds ids;
  FeatureList previous;
  for (const FeatureList& offered : feature_lists(image.target)) {
    const auto is_lost = [&](const std::string& need) {
      return llvm::is_contained(previous, need) && !llvm::is_contained(offered, need);
    };
    std::vector<std::size_t> wanted;
    std::vector<Entry> entries;
    for (std::size_t i = 0; i < code.size(); ++i) {
      if (!code[i].empty() && llvm::none_of(code[i].back().needs, is_lost)) continue;
      wanted.push_back(i);
      entries.push_back(image.entries[i]);
    }
    previous = offered;
    if (wanted.empty()) continue;
    const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(module);
    std::vector<VulkanBuild> builds = BuildMaker(*copy, contents, offered, ids).make(entries);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      image.entries[wanted[i]] = entries[i];
      code[wanted[i]].push_back(std::move(builds[i]));
    }
  }
  image.code = encode_vulkan_code(code);
}

}  // namespace
}  // namespace kiln::compiler::vulkan

namespace kiln::compiler {

TargetFamily vulkan_family() {
  return {"vulkan", [](const Target& target) { return target.name == device_abi::kVulkanTarget; },
          vulkan::generate};
}

}  // namespace kiln::compiler

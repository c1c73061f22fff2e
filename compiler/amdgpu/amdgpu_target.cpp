// The AMD target: item functions to an HSA code object.
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/TargetParser.h>

#include <mutex>

#include "compiler/amdgpu/elf_section.hpp"
#include "compiler/gpu/lower.hpp"
#include "compiler/item.hpp"
#include "compiler/machine_code.hpp"
#include "compiler/targets.hpp"
#include "image/gpu_abi.hpp"

namespace kiln::compiler {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr const char* kTriple = "amdgcn-amd-amdhsa";
constexpr unsigned kConstantSpace = 4;
constexpr unsigned kFirstWithFlatAddresses = 7;
constexpr unsigned kFirstWithShuffles = 8;
constexpr unsigned kFirstWithNarrowWaves = 10;

// Generic targets are left out, since they need a code object version that HIP 5 and 6 lack.
bool knows(const Target& target) {
  return gpu_vendor_of(target.name) == GpuVendor::amd && !target.name.ends_with("generic") &&
         llvm::AMDGPU::parseArchAMDGCN(target.name) != llvm::AMDGPU::GK_NONE &&
         llvm::AMDGPU::getIsaVersion(target.name).Major >= kFirstWithFlatAddresses;
}

class AmdgpuShim final : public GpuShim {
 public:
  explicit AmdgpuShim(const Target& target)
      : isa_(llvm::AMDGPU::getIsaVersion(target.name)),
        version_(llvm::is_contained(target.features, device_abi::kAmdCodeObject5Feature) ? 500
                                                                                         : 400) {}

  unsigned code_object_version() const { return version_; }
  bool has_wide_waves() const { return isa_.Major < kFirstWithNarrowWaves; }

  GpuVendor vendor() const override { return GpuVendor::amd; }
  unsigned wave_threads() const override {
    if (isa_.Major < kFirstWithShuffles) return 1;  // Each thread then goes through shared memory.
    return has_wide_waves() ? 64 : 32;
  }
  std::uint64_t max_shared_bytes() const override { return device_abi::kAmdMaxSharedBytes; }
  llvm::SyncScope::ID device_scope(llvm::LLVMContext& context) const override {
    return context.getOrInsertSyncScopeID("agent");
  }

  llvm::Function* start_kernel(llvm::IRBuilder<>& builder, llvm::Module& module,
                               const std::string& name, llvm::Type* parameter,
                               unsigned threads) const override {
    llvm::Function* kernel = start_function(
        builder, module,
        llvm::FunctionType::get(builder.getVoidTy(), builder.getPtrTy(kConstantSpace), false),
        name);
    kernel->setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    kernel->setVisibility(llvm::GlobalValue::ProtectedVisibility);
    kernel->addFnAttr("amdgpu-flat-work-group-size", "1," + std::to_string(threads));
    kernel->addFnAttr("uniform-work-group-size", "true");
    llvm::AttrBuilder attributes(module.getContext());
    attributes.addByRefAttr(parameter).addAlignmentAttr(sizeof(std::uint64_t));
    kernel->addParamAttrs(0, attributes);
    return kernel;
  }

  // Sizes come from the dispatch packet, which is the same in every code object version.
  Value* place(llvm::IRBuilder<>& builder, Place what, unsigned axis) const override {
    constexpr unsigned kBlockSizesAt = 4;
    constexpr unsigned kGridSizesAt = 12;
    if (what == Place::thread || what == Place::block) {
      const std::string name = std::string("llvm.amdgcn.") +
                               (what == Place::thread ? "workitem" : "workgroup") + ".id." +
                               "xyz"[axis];
      return builder.CreateIntrinsic(intrinsic::lookupIntrinsicID(name), {});
    }
    const bool of_block = what == Place::block_threads;
    const unsigned bytes = of_block ? 2 : 4;
    Value* packet = builder.CreateIntrinsic(intrinsic::amdgcn_dispatch_ptr, {});
    Value* size = builder.CreateLoad(
        builder.getIntNTy(bytes * 8),
        at_offset(builder, packet, (of_block ? kBlockSizesAt : kGridSizesAt) + (bytes * axis)));
    return builder.CreateZExt(size, builder.getInt32Ty());
  }

  Value* exchange(llvm::IRBuilder<>& builder, Value* word, Value* lane,
                  unsigned distance) const override {
    Value* address = builder.CreateShl(builder.CreateXor(lane, distance), 2);
    return builder.CreateIntrinsic(intrinsic::amdgcn_ds_bpermute, {address, word});
  }

  // The instruction alone orders no memory.
  void barrier(llvm::IRBuilder<>& builder) const override {
    const llvm::SyncScope::ID block = builder.getContext().getOrInsertSyncScopeID("workgroup");
    builder.CreateFence(llvm::AtomicOrdering::Release, block);
    builder.CreateIntrinsic(intrinsic::amdgcn_s_barrier, {});
    builder.CreateFence(llvm::AtomicOrdering::Acquire, block);
  }

  Value* is_local(llvm::IRBuilder<>& builder, Value* pointer) const override {
    return builder.CreateIntrinsic(intrinsic::amdgcn_is_private, {pointer});
  }

  // These promise that tensors lie in the device's own memory, and not in mapped host memory.
  void allow_native(llvm::AtomicRMWInst& update) const override {
    llvm::MDNode* yes = llvm::MDNode::get(update.getContext(), {});
    update.setMetadata("amdgpu.no.fine.grained.memory", yes);
    update.setMetadata("amdgpu.no.remote.memory", yes);
    if (update.getOperation() == llvm::AtomicRMWInst::FAdd && update.getType()->isFloatTy()) {
      update.setMetadata("amdgpu.ignore.denormal.mode", yes);
    }
  }

  // ROCm keeps each of these in a file of its own, and an older ROCm has none for a newer chip.
  void configure_math(llvm::Module& module) const override {
    for (llvm::GlobalVariable& setting : module.globals()) {
      llvm::StringRef name = setting.getName();
      if (!setting.isDeclaration() || !name.consume_front("__oclc_")) continue;
      unsigned value = 0;  // Nothing is flushed, assumed finite or approximated.
      if (name == "ISA_version") value = (isa_.Major * 1000) + (isa_.Minor * 100) + isa_.Stepping;
      if (name == "ABI_version") value = version_;
      if (name == "correctly_rounded_sqrt32") value = 1;
      if (name == "wavefrontsize64") value = has_wide_waves() ? 1 : 0;
      setting.setInitializer(llvm::ConstantInt::get(setting.getValueType(), value));
      setting.setConstant(true);
      setting.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }

 private:
  llvm::AMDGPU::IsaVersion isa_;
  unsigned version_;
};

void generate(llvm::Module& module, const ModuleContents& contents, Image& image) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
  });
  const AmdgpuShim shim(image.target);
  const std::string waves = shim.has_wide_waves() ? "+wavefrontsize64" : "+wavefrontsize32";
  const auto machine = make_machine(kTriple, image.target.name, waves, true);
  module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                       shim.code_object_version());
  lower_for_gpu(module, *machine, shim, contents, image);

  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  if (amdgpu_keeps_ir()) llvm::WriteBitcodeToFile(module, stream);
  image.code = link_shared_object(emit_object(module, *machine), {});
  if (!bitcode.empty()) append_elf_section(image.code, ".kiln.ir", bitcode);
}

}  // namespace

TargetFamily amdgpu_family() {
  return {"AMD chips from gfx700 on, such as gfx90a, gfx942, gfx1030, gfx1100 and gfx1201", knows,
          generate};
}

}  // namespace kiln::compiler

// The NVIDIA target: item functions to PTX.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <array>
#include <mutex>
#include <span>

#include "compiler/gpu/lower.hpp"
#include "compiler/item.hpp"
#include "compiler/machine_code.hpp"
#include "compiler/nvptx/machine.hpp"
#include "compiler/targets.hpp"
#include "image/gpu_abi.hpp"

namespace kiln::compiler {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr unsigned kOldestChip = 75;
constexpr unsigned kWarpThreads = 32;

// The number in "sm_NN", or 0.
unsigned chip_of(const Target& target) {
  llvm::StringRef name = target.name;
  unsigned chip = 0;
  return name.consume_front("sm_") && !name.getAsInteger(10, chip) ? chip : 0;
}

bool knows(const Target& target) {
  return chip_of(target) >= kOldestChip &&
         nvptx_machine()->getMCSubtargetInfo()->isCPUStringValid(target.name);
}

class NvptxShim final : public GpuShim {
 public:
  explicit NvptxShim(unsigned chip) : chip_(chip) {}

  GpuVendor vendor() const override { return GpuVendor::nvidia; }
  unsigned wave_threads() const override { return kWarpThreads; }
  std::uint64_t max_shared_bytes() const override { return device_abi::kNvidiaMaxSharedBytes; }
  llvm::SyncScope::ID device_scope(llvm::LLVMContext& context) const override {
    return context.getOrInsertSyncScopeID("device");
  }

  llvm::Function* start_kernel(llvm::IRBuilder<>& builder, llvm::Module& module,
                               const std::string& name, llvm::Type* parameter,
                               unsigned threads) const override {
    llvm::Function* kernel = start_function(
        builder, module, llvm::FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
        name);
    kernel->setCallingConv(llvm::CallingConv::PTX_Kernel);
    kernel->addFnAttr("nvvm.maxntid", std::to_string(threads));
    llvm::AttrBuilder attributes(module.getContext());
    attributes.addByValAttr(parameter).addAlignmentAttr(sizeof(std::uint64_t));
    // Together they tell LLVM that a struct argument can be read where it lies.
    attributes.addAttribute(llvm::Attribute::NoAlias).addAttribute(llvm::Attribute::ReadOnly);
    kernel->addParamAttrs(0, attributes);
    return kernel;
  }

  Value* place(llvm::IRBuilder<>& builder, Place what, unsigned axis) const override {
    const auto read = [&](const char* name) {
      const std::string full = std::string("llvm.nvvm.read.ptx.sreg.") + name + "." + "xyz"[axis];
      return builder.CreateIntrinsic(intrinsic::lookupIntrinsicID(full), {});
    };
    if (what == Place::thread) return read("tid");
    if (what == Place::block) return read("ctaid");
    Value* threads = read("ntid");
    return what == Place::block_threads ? threads : builder.CreateNUWMul(read("nctaid"), threads);
  }

  Value* exchange(llvm::IRBuilder<>& builder, Value* word, Value* /*lane*/,
                  unsigned distance) const override {
    return builder.CreateIntrinsic(intrinsic::nvvm_shfl_sync_bfly_i32,
                                   {builder.getInt32(~0U), word, builder.getInt32(distance),
                                    builder.getInt32(kWarpThreads - 1)});
  }

  void barrier(llvm::IRBuilder<>& builder) const override {
    builder.CreateIntrinsic(intrinsic::nvvm_barrier_cta_sync_aligned_all, {builder.getInt32(0)});
  }

  Value* is_local(llvm::IRBuilder<>& builder, Value* pointer) const override {
    return builder.CreateIntrinsic(intrinsic::nvvm_isspacep_local, {pointer});
  }

  void configure_math(llvm::Module& module) const override {
    for (const char* name : {"__nvvm_reflect", "llvm.nvvm.reflect"}) {
      llvm::Function* reflect = module.getFunction(name);
      if (reflect == nullptr) continue;
      for (llvm::User* user : llvm::make_early_inc_range(reflect->users())) {
        auto* call = llvm::cast<llvm::CallInst>(user);
        llvm::StringRef question;
        llvm::getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(), question);
        // Subnormals are kept, and division and roots are exact.
        unsigned answer = question.starts_with("__CUDA_PREC_") ? 1 : 0;
        if (question == "__CUDA_ARCH") answer = chip_ * 10;
        call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), answer));
        call->eraseFromParent();
      }
    }
  }

 private:
  unsigned chip_;
};

// Lines as .loc directives alone. With DWARF sections, the driver refuses to optimise the PTX.
void keep_only_line_directives(llvm::Module& module) {
  if (module.debug_compile_units().empty()) return;
  llvm::DebugInfoFinder found;
  found.processModule(module);
  const llvm::DICompileUnit* old = *module.debug_compile_units_begin();
  module.getNamedMetadata("llvm.dbg.cu")->clearOperands();
  llvm::DIBuilder lines(module);
  llvm::DICompileUnit* unit =
      lines.createCompileUnit(old->getSourceLanguage(), old->getFile(), old->getProducer(), true,
                              "", 0, "", llvm::DICompileUnit::DebugDirectivesOnly);
  for (llvm::DISubprogram* function : found.subprograms()) {
    if (function->isDefinition()) function->replaceUnit(unit);
  }
  lines.finalize();
}

void generate(llvm::Module& module, const ModuleContents& contents, Image& image) {
  const std::unique_ptr<llvm::TargetMachine> machine = nvptx_machine(image.target.name);
  keep_only_line_directives(module);
  lower_for_gpu(module, *machine, NvptxShim(chip_of(image.target)), contents, image);
  const std::string text = emit_assembly(module, *machine);
  const auto bytes = std::as_bytes(std::span(text));
  image.code.assign(bytes.begin(), bytes.end());
}

}  // namespace

// With no features, LLVM writes the oldest PTX version that has the chip, which most drivers read.
std::unique_ptr<llvm::TargetMachine> nvptx_machine(const std::string& chip) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  return make_machine("nvptx64-nvidia-cuda", chip, "", true);
}

TargetFamily nvptx_family() {
  return {"NVIDIA chips from sm_75 on, such as sm_80, sm_90 and sm_120", knows, generate};
}

}  // namespace kiln::compiler

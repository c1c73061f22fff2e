// The wasm32 target: the CPU's wrappers, as a side module that shares the runtime's memory.
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "compiler/cpu/wrapper.hpp"
#include "compiler/machine_code.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/targets.hpp"
#include "compiler/wasm/pointers.hpp"
#include "platform/host_cpu.hpp"

namespace kiln::compiler {
namespace {

// What Node 18 and every current browser have with no flag.
constexpr const char* kFeatures =
    "+simd128,+bulk-memory,+bulk-memory-opt,+mutable-globals,+nontrapping-fptoint,+sign-ext";
// Like SIMD128, it has 128-bit vectors and rounding, but no fused multiply-add and no masks.
constexpr int kNearestX86Level = 2;

std::unique_ptr<llvm::TargetMachine> machine_for(const char* triple, bool optimise) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeWebAssemblyTargetInfo();
    LLVMInitializeWebAssemblyTarget();
    LLVMInitializeWebAssemblyTargetMC();
    LLVMInitializeWebAssemblyAsmPrinter();
  });
  return make_machine(triple, "mvp", kFeatures, optimise);
}

// A kernel's `long` has 64 bits, and that of the runtime's C library 32.
llvm::Value* call_without_long(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  llvm::StringRef name = call.getCalledOperand()->getName();
  name.consume_front("llvm.");
  if (name.starts_with("lround") || name.starts_with("lrint")) {
    llvm::Value* whole = builder.CreateUnaryIntrinsic(
        name.starts_with("lround") ? llvm::Intrinsic::round : llvm::Intrinsic::rint,
        call.getArgOperand(0));
    return builder.CreateIntrinsic(call.getType(), llvm::Intrinsic::fptosi_sat, {whole});
  }
  if (!name.starts_with("scalbln")) return nullptr;
  llvm::Value* exponent = builder.CreateBinaryIntrinsic(
      llvm::Intrinsic::smax, builder.getInt64(INT32_MIN),
      builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, builder.getInt64(INT32_MAX),
                                    call.getArgOperand(1)));
  return builder.CreateLdexp(call.getArgOperand(0),
                             builder.CreateTrunc(exponent, builder.getInt32Ty()));
}

void avoid_long_in_calls(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (llvm::Value* other = call != nullptr ? call_without_long(*call) : nullptr) {
      call->replaceAllUsesWith(other);
      call->eraseFromParent();
    }
  }
}

// The wrappers are made for 64-bit pointers, which is all that their passes know.
void add_wrappers(llvm::Module& module, const ModuleContents& contents, Image& image) {
  const auto machine = machine_for("wasm64-unknown-unknown", !image.debug);
  retarget(module, *machine);
  const llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  Optimizer optimizer(*machine, library, image.debug ? Effort::debug : Effort::vectorised);
  const CpuTools tools{contents.options, kNearestX86Level, *machine, library, optimizer, true};
  for (llvm::Function& item : module) avoid_long_in_calls(item);
  for (Entry& entry : image.entries) {
    add_cpu_entry(module, signature_of(contents, entry), entry, tools);
  }
  optimizer.run(module, "globaldce");
}

void generate(llvm::Module& module, const ModuleContents& contents, Image& image) {
  add_wrappers(module, contents, image);
  keep_wide_layouts(module);
  const auto machine = machine_for("wasm32-unknown-unknown", !image.debug);
  retarget(module, *machine);
  verify(module, "adding the WebAssembly wrappers");
  const llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  Optimizer(*machine, library, image.debug ? Effort::debug : Effort::vectorised).optimize(module);
  image.code = link_side_module(emit_object(module, *machine));
}

}  // namespace

TargetFamily wasm_family() {
  return {platform::kWasmTarget,
          [](const Target& target) { return target.name == platform::kWasmTarget; }, generate};
}

}  // namespace kiln::compiler

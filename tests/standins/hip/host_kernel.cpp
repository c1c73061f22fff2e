#include "tests/standins/hip/host_kernel.hpp"

// ORC's C interface, whose headers compile in a fraction of the time.
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Host.h>

#include "tests/standins/hip/lowering.hpp"

namespace standin::hip {
namespace {

void check(llvm::Error error) {
  if (error) violate(Status::invalid_image, "bad .kiln.ir: {}", llvm::toString(std::move(error)));
}

void check(LLVMErrorRef error) { check(llvm::unwrap(error)); }

void verify(const llvm::Module& module, const char* when) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) {
    violate(Status::invalid_image, "the IR is invalid {}: {}", when, problems);
  }
}

LLVMOrcLLJITRef make_jit() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  const std::string triple = llvm::sys::getProcessTriple();
  LLVMTargetRef target = nullptr;
  if (LLVMGetTargetFromTriple(triple.c_str(), &target, nullptr) != 0) {
    violate(Status::not_supported, "LLVM cannot compile for {}", triple);
  }
  char* features = LLVMGetHostCPUFeatures();
  // Kernels are many and run briefly, so code is generated the cheapest way.
  LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
      target, triple.c_str(), "", features, LLVMCodeGenLevelNone, LLVMRelocPIC, LLVMCodeModelSmall);
  LLVMDisposeMessage(features);
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
      builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine));
  LLVMOrcLLJITRef made = nullptr;
  check(LLVMOrcCreateLLJIT(&made, builder));
  return made;
}

LLVMOrcLLJITRef jit() {
  static LLVMOrcLLJITRef instance = make_jit();
  return instance;
}

void read_with_callees(llvm::Function& function, llvm::SmallPtrSetImpl<llvm::Function*>& read) {
  if (!read.insert(&function).second) return;
  check(function.materialize());
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->getCalledFunction() != nullptr) {
      read_with_callees(*call->getCalledFunction(), read);
    }
  }
}

// Reads one kernel and what it uses.
std::unique_ptr<llvm::Module> read_kernel(const std::string& ir, const std::string& name,
                                          llvm::LLVMContext& context) {
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module =
      llvm::getLazyIRModule(llvm::MemoryBuffer::getMemBuffer(ir), problem, context);
  if (module == nullptr) {
    violate(Status::invalid_image, "bad .kiln.ir: {}", problem.getMessage().str());
  }
  llvm::Function* kernel = module->getFunction(name);
  if (!module->getTargetTriple().isAMDGCN() || kernel == nullptr ||
      kernel->getCallingConv() != llvm::CallingConv::AMDGPU_KERNEL) {
    violate(Status::invalid_image, ".kiln.ir has no amdgcn kernel named {}", name);
  }
  llvm::SmallPtrSet<llvm::Function*, 16> read;
  read_with_callees(*kernel, read);
  for (llvm::Function& function : *module) {
    if (!read.contains(&function)) function.deleteBody();
  }
  check(module->materializeAll());
  llvm::StripDebugInfo(*module);
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module->globals())) {
    variable.removeDeadConstantUsers();
    if (variable.use_empty()) variable.eraseFromParent();
  }
  verify(*module, "as given");
  return module;
}

// Adds the function that takes the kernel's parameters from the places that the metadata gives.
void add_entry(llvm::Function& kernel, const KernelInfo& info, const std::string& name) {
  if (kernel.arg_size() != info.arguments.size()) {
    violate(Status::invalid_image, "{} has {} parameters, and {} in the metadata", info.name,
            kernel.arg_size(), info.arguments.size());
  }
  const llvm::DataLayout& layout = kernel.getDataLayout();
  llvm::IRBuilder<> builder(kernel.getContext());
  auto* entry = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, name, kernel.getParent());
  builder.SetInsertPoint(llvm::BasicBlock::Create(kernel.getContext(), "", entry));

  std::vector<llvm::Value*> values;
  std::uint64_t end = 0;
  for (const llvm::Argument& parameter : kernel.args()) {
    const bool in_place = parameter.hasByRefAttr();
    llvm::Type* type = in_place ? parameter.getParamByRefType() : parameter.getType();
    const llvm::Align alignment = layout.getValueOrABITypeAlignment(
        in_place ? parameter.getParamAlign() : llvm::MaybeAlign(), type);
    const std::uint64_t offset = llvm::alignTo(end, alignment);
    const std::uint64_t bytes = layout.getTypeAllocSize(type);
    end = offset + bytes;
    const ArgumentPlace& place = info.arguments[parameter.getArgNo()];
    if (place.offset != offset || place.bytes != bytes) {
      violate(Status::invalid_image,
              "parameter {} of {} has {} bytes at {}, and {} at {} in the metadata",
              parameter.getArgNo(), info.name, bytes, offset, place.bytes, place.offset);
    }
    llvm::Value* address =
        builder.CreateConstGEP1_64(builder.getInt8Ty(), entry->getArg(0), offset);
    values.push_back(in_place ? builder.CreateAddrSpaceCast(address, parameter.getType())
                              : builder.CreateAlignedLoad(type, address, alignment));
  }
  builder.CreateCall(&kernel, values);
  builder.CreateRetVoid();
}

void make_private_host_function(llvm::Function& function) {
  function.setCallingConv(llvm::CallingConv::C);
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.setComdat(nullptr);
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  for (llvm::Argument& parameter : function.args()) parameter.removeAttr(llvm::Attribute::ByRef);
}

void* look_up(const std::string& name) {
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(jit(), &address, name.c_str()));
  return reinterpret_cast<void*>(address);
}

}  // namespace

struct HostKernel::Code {
  LLVMOrcResourceTrackerRef tracker =
      LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit()));

  ~Code() {
    llvm::consumeError(llvm::unwrap(LLVMOrcResourceTrackerRemove(tracker)));
    LLVMOrcReleaseResourceTracker(tracker);
  }

  void add(std::unique_ptr<llvm::LLVMContext> context, std::unique_ptr<llvm::Module> module) const {
    LLVMOrcThreadSafeContextRef shared =
        LLVMOrcCreateNewThreadSafeContextFromLLVMContext(llvm::wrap(context.release()));
    LLVMOrcThreadSafeModuleRef owned =
        LLVMOrcCreateNewThreadSafeModule(llvm::wrap(module.release()), shared);
    LLVMOrcDisposeThreadSafeContext(shared);
    check(LLVMOrcLLJITAddLLVMIRModuleWithRT(jit(), tracker, owned));
  }
};

HostKernel::HostKernel(const std::string& ir, const KernelInfo& info)
    : code_(std::make_unique<Code>()) {
  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module = read_kernel(ir, info.name, *context);
  llvm::Function& kernel = *module->getFunction(info.name);

  lower_calls(*module, info);
  for (llvm::Function& function : *module) lower_accesses(function);
  const VariableSizes sizes = lower_variables(*module);
  lds_bytes_ = sizes.lds_bytes;
  scratch_bytes_ = sizes.scratch_bytes;

  // All kernels share one table of symbols.
  static std::uint64_t serial = 0;
  const std::string entry_name = fmt::format("standin.{}", serial++);
  add_entry(kernel, info, entry_name);
  std::vector<std::pair<std::string, std::uint64_t>> tables;
  for (llvm::GlobalVariable& table : module->globals()) {
    table.setName(fmt::format("{}.{}", entry_name, tables.size()));
    table.setLinkage(llvm::GlobalValue::ExternalLinkage);
    table.setVisibility(llvm::GlobalValue::DefaultVisibility);
    table.setComdat(nullptr);
    tables.emplace_back(table.getName(),
                        module->getDataLayout().getTypeAllocSize(table.getValueType()));
  }
  for (llvm::Function& function : llvm::make_early_inc_range(*module)) {
    if (function.isDeclaration()) {
      if (function.use_empty()) function.eraseFromParent();
    } else if (function.getName() != entry_name) {
      make_private_host_function(function);
    }
  }
  module->setTargetTriple(llvm::Triple(LLVMOrcLLJITGetTripleString(jit())));
  module->setDataLayout(LLVMOrcLLJITGetDataLayoutStr(jit()));
  verify(*module, "once retargeted");

  code_->add(std::move(context), std::move(module));
  entry_ = reinterpret_cast<Entry>(look_up(entry_name));
  for (const auto& [name, bytes] : tables) {
    constants_.emplace_back(static_cast<const std::byte*>(look_up(name)), bytes);
  }
}

HostKernel::~HostKernel() = default;

}  // namespace standin::hip

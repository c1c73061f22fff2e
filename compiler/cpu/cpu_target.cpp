// The x86-64 target: item functions to an ELF shared object.
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <array>
#include <mutex>

#include "compiler/cpu/system_math.hpp"
#include "compiler/cpu/wrapper.hpp"
#include "compiler/machine_code.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/targets.hpp"
#include "image/cpu_abi.hpp"
#include "platform/host_cpu.hpp"

namespace kiln::compiler {
namespace {

constexpr const char* kTriple = "x86_64-unknown-linux-gnu";
constexpr std::array<std::string_view, 4> kLevels{"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};

// 1 to 4, or more for a name that is no level.
int level_of(const Target& target) {
  return static_cast<int>(llvm::find(kLevels, target.name) - kLevels.begin()) + 1;
}

// Code for another machine's model gets only what its level promises.
bool is_this_processor(const Target& target) {
  const platform::HostCpu& host = platform::host_cpu();
  return level_of(target) == host.level &&
         llvm::is_contained(target.features,
                            std::string(device_abi::kCpuModelFeature) + host.fingerprint);
}

std::unique_ptr<llvm::TargetMachine> machine_for(const Target& target, bool optimise) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
  if (!is_this_processor(target)) return make_machine(kTriple, target.name, "", optimise);
  std::string features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.append(features.empty() ? "" : ",").append(feature.second ? "+" : "-");
    features.append(feature.first());
  }
  const std::string model = llvm::sys::getHostCPUName().str();
  return make_machine(kTriple, model == "generic" ? target.name : model, features, optimise);
}

void set_attributes(llvm::Function& function, const Target& target, bool debug) {
  function.setUWTableKind(llvm::UWTableKind::Default);
  // Large locals must touch each page in turn, or they could step over a thread's guard page.
  function.addFnAttr("probe-stack", "inline-asm");
  if (debug) function.addFnAttr("frame-pointer", "all");
  if (!is_this_processor(target)) function.addFnAttr("tune-cpu", "generic");
  // Kernels are dense arithmetic, where full-width vectors repay their lower clock.
  if (level_of(target) == 4) function.addFnAttr("prefer-vector-width", "512");
}

void generate(llvm::Module& module, const ModuleContents& contents, Image& image) {
  const std::unique_ptr<llvm::TargetMachine> machine = machine_for(image.target, !image.debug);
  retarget(module, *machine);
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  // libmvec rounds unlike libm, so an item's result would depend on its place in the range.
  if (contents.options.fast_math) add_vector_math(library, level_of(image.target));
  Optimizer optimizer(*machine, library, image.debug ? Effort::debug : Effort::vectorised);
  const CpuTools tools{contents.options, level_of(image.target), *machine, library, optimizer};
  for (Entry& entry : image.entries) {
    add_cpu_entry(module, signature_of(contents, entry), entry, tools);
  }
  optimizer.run(module, "globaldce");
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) set_attributes(function, image.target, image.debug);
  }
  verify(module, "adding the CPU wrappers");

  optimizer.optimize(module);

  std::vector<std::string> arguments{"--build-id=fast", "--eh-frame-hdr", "--as-needed"};
  llvm::append_range(arguments, system_libraries());
  image.code = link_shared_object(emit_object(module, *machine), arguments);
}

}  // namespace

TargetFamily cpu_family() {
  return {"x86-64, x86-64-v2, x86-64-v3 and x86-64-v4",
          [](const Target& target) { return llvm::is_contained(kLevels, target.name); }, generate};
}

}  // namespace kiln::compiler

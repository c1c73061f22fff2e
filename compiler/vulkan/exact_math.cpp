// Vulkan lets division and roots be off by some ULP, and fma round twice. Kernels are promised
// better.
#include <fmt/format.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Linker/Linker.h>

#include "compiler/frontend/frontend.hpp"
#include "compiler/passes/flatten.hpp"
#include "compiler/passes/math_functions.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"
#include "platform/fail.hpp"

__asm__(
    ".pushsection .rodata\n"
    ".hidden kiln_exact_arithmetic\n"
    ".globl kiln_exact_arithmetic\n"
    "kiln_exact_arithmetic:\n"
    ".incbin \"" KILN_EXACT_ARITHMETIC
    "\"\n"
    ".byte 0\n"
    ".popsection\n");

extern "C" const char kiln_exact_arithmetic[];

namespace kiln::compiler::vulkan {
namespace {

using llvm::Instruction;
using llvm::Value;

// Stands for a kernel's own fma until the device's features decide what it is.
constexpr llvm::StringLiteral kOwnFma = "kiln.fma.";

constexpr const char* kEntryPoints = R"(
extern "C" {{
using Exact{0} = kiln::exact::Arithmetic<{0}>;
[[gnu::flatten]] {0} __kiln_divide_{0}({0} x, {0} y) {{ return Exact{0}::divide(x, y); }}
[[gnu::flatten]] {0} __kiln_root_{0}({0} x) {{ return Exact{0}::root(x); }}
[[gnu::flatten]] {0} __kiln_fused_{0}({0} x, {0} y, {0} z) {{ return Exact{0}::fused(x, y, z); }}
[[gnu::flatten]] {0} __kiln_nearly_fused_{0}({0} x, {0} y, {0} z) {{
  return Exact{0}::nearly_fused(x, y, z);
}}
}})";

const char* name_of(const llvm::Type* type) { return type->isFloatTy() ? "float" : "double"; }

std::string compile_routines() {
  llvm::LLVMContext context;
  const Source source{"exact_arithmetic.hpp", kiln_exact_arithmetic +
                                                  fmt::format(kEntryPoints, "float") +
                                                  fmt::format(kEntryPoints, "double")};
  const Translation translation = translate_cpp(context, source, {.bounds_checks = false});
  llvm::Module& module = *translation.module;
  llvm::StripDebugInfo(module);
  for (llvm::NamedMDNode& node : llvm::make_early_inc_range(module.named_metadata())) {
    module.eraseNamedMetadata(&node);
  }
  for (llvm::Function& function : module) {
    if (function.hasLinkOnceLinkage()) function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
  Optimizer().optimize(module);
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return bitcode;
}

llvm::Function& link_routine(llvm::Module& module, const char* routine, const llvm::Type* type) {
  const std::string name = fmt::format("__kiln_{}_{}", routine, name_of(type));
  if (llvm::Function* linked = module.getFunction(name)) return *linked;
  static const std::string bitcode = compile_routines();
  std::unique_ptr<llvm::Module> routines =
      llvm::cantFail(llvm::getLazyBitcodeModule({bitcode, "routines"}, module.getContext()));
  routines->setDataLayout(module.getDataLayout());
  module.getOrInsertFunction(name, routines->getFunction(name)->getFunctionType());
  if (llvm::Linker::linkModules(module, std::move(routines), llvm::Linker::LinkOnlyNeeded)) {
    fail(ErrorCode::internal, "'{}' cannot be linked", name);
  }
  return *module.getFunction(name);
}

bool is_own_fma(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(kOwnFma);
}

// Null where the device's own operation serves.
const char* routine_for(const Instruction& operation, Features& features) {
  using namespace llvm::PatternMatch;
  const device_abi::VulkanFloatFeatures& own =
      operation.getType()->isFloatTy() ? device_abi::kVulkanSingle : device_abi::kVulkanDouble;
  if (is_own_fma(operation)) return features.take(own.fma) ? nullptr : "fused";
  if (match(&operation, m_Intrinsic<llvm::Intrinsic::fma>())) {
    return features.take(own.fma) ? nullptr : "nearly_fused";
  }
  const bool divides = operation.getOpcode() == Instruction::FDiv;
  if (!divides && !match(&operation, m_Intrinsic<llvm::Intrinsic::sqrt>())) return nullptr;
  // A device's double may be no finer than its float, which even fast math does not allow.
  const bool may_estimate =
      operation.getType()->isFloatTy() &&
      (operation.hasApproxFunc() || operation.hasMetadata(llvm::LLVMContext::MD_fpmath));
  if (may_estimate || features.take(own.exact_div_sqrt)) return nullptr;
  return divides ? "divide" : "root";
}

std::vector<Value*> operands_of(Instruction& operation) {
  auto* call = llvm::dyn_cast<llvm::CallInst>(&operation);
  const auto operands = call != nullptr ? call->args() : operation.operands();
  return {operands.begin(), operands.end()};
}

}  // namespace

void mark_own_fma(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (function.getIntrinsicID() != llvm::Intrinsic::fma &&
        !(is_math_function(function) && llvm::is_contained({"fma", "fmaf"}, function.getName()))) {
      continue;
    }
    auto* own = llvm::cast<llvm::Function>(
        module
            .getOrInsertFunction((kOwnFma + name_of(function.getReturnType())).str(),
                                 function.getFunctionType())
            .getCallee());
    own->setDoesNotAccessMemory();
    own->setDoesNotThrow();
    own->setWillReturn();
    function.replaceAllUsesWith(own);
  }
}

void make_arithmetic_exact(llvm::Function& kernel, Features& features) {
  for (Instruction* operation : find_all<Instruction>(kernel)) {
    const char* routine = routine_for(*operation, features);
    if (routine == nullptr && !is_own_fma(*operation)) continue;
    llvm::IRBuilder<> builder(operation);
    const std::vector<Value*> operands = operands_of(*operation);
    if (routine == nullptr) {
      replace(*operation, builder.CreateFMA(operands[0], operands[1], operands[2]));
      continue;
    }
    llvm::CallInst* call = builder.CreateCall(
        &link_routine(*kernel.getParent(), routine, operation->getType()), operands);
    replace(*operation, call);
    inline_call(*call);
  }
}

}  // namespace kiln::compiler::vulkan

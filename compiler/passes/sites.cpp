#include "compiler/passes/sites.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <kiln/kernel/abi.hpp>

#include "compiler/diagnostics.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/guards.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

Site read_site(const llvm::CallInst& call) {
  llvm::StringRef format;
  llvm::StringRef kinds;
  if (call.arg_size() != 3 || !call.getType()->isVoidTy() ||
      !llvm::all_of(call.args(),
                    [](const llvm::Use& use) { return use->getType()->isPointerTy(); })) {
    refuse(call, "a report must have the type void (ptr, ptr, ptr)");
  }
  if (!llvm::getConstantStringInfo(call.getArgOperand(0), format) ||
      !llvm::getConstantStringInfo(call.getArgOperand(1), kinds)) {
    refuse(call, "the format of an assert or print must be a string literal");
  }
  const SourceLine at = user_line(call);
  Site site{at.file, at.line, format.str(), kinds.str()};
  if (site.word_count() > device_abi::kMaxReportWords) {
    refuse(call, fmt::format("an assert or print can carry at most {} numbers",
                             device_abi::kMaxReportWords));
  }
  try {
    format_site(site, std::vector<std::uint64_t>(site.word_count()), {});
  } catch (const Error& error) {
    refuse(call, fmt::format("the format \"{}\" is wrong: {}", site.format, error.what()));
  }
  return site;
}

}  // namespace

llvm::FunctionCallee declare_report(llvm::Module& module, bool fails) {
  llvm::LLVMContext& context = module.getContext();
  llvm::FunctionCallee callee = module.getOrInsertFunction(
      fails ? kFailFunction : kPrintFunction,
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), {llvm::Type::getInt32Ty(context)},
                              /*isVarArg=*/true));
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotThrow();
  if (fails) {
    function->setDoesNotReturn();
    function->addFnAttr(llvm::Attribute::Cold);
  } else {
    function->setOnlyAccessesInaccessibleMemory();
    function->setWillReturn();
  }
  return callee;
}

std::vector<Site> extract_sites(llvm::Function& item) {
  std::vector<Site> sites;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr) continue;
    const llvm::StringRef callee = call->getCalledOperand()->getName();
    if (callee != kSourceFailFunction && callee != kSourcePrintFunction) continue;

    const Site site = read_site(*call);
    const auto number = static_cast<std::size_t>(llvm::find(sites, site) - sites.begin());
    if (number == sites.size()) sites.push_back(site);
    llvm::IRBuilder<> builder(call);
    std::vector<llvm::Value*> arguments{builder.getInt32(number)};
    for (std::size_t word = 0; word < site.word_count(); ++word) {
      arguments.push_back(builder.CreateLoad(builder.getInt64Ty(),
                                             at_offset(builder, call->getArgOperand(2), word * 8)));
    }
    builder.CreateCall(declare_report(*item.getParent(), callee == kSourceFailFunction), arguments);
    call->eraseFromParent();
  }
  return sites;
}

}  // namespace kiln::compiler

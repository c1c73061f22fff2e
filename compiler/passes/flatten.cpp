#include "compiler/passes/flatten.hpp"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/diagnostics.hpp"
#include "compiler/passes/guards.hpp"
#include "compiler/passes/legality.hpp"

namespace kiln::compiler {
namespace {

// Calls that double at each level would otherwise take all of the machine's memory.
constexpr std::size_t kMostInstructions = 500'000;

// A round resolves one more level of function pointers. Only recursion through them needs more.
constexpr int kMostRounds = 32;

std::vector<llvm::CallBase*> calls_to_definitions(llvm::Function& function) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr && call->getCalledFunction() != nullptr &&
        !call->getCalledFunction()->isDeclaration()) {
      calls.push_back(call);
    }
  }
  return calls;
}

[[noreturn]] void refuse_recursion(const llvm::CallBase& call) {
  refuse(call, fmt::format("recursion is not supported in kernels, and '{}' is recursive",
                           readable_name(call.getCalledFunction()->getName())));
}

}  // namespace

void inline_call(llvm::CallBase& call) {
  llvm::InlineFunctionInfo info;
  const llvm::InlineResult result = llvm::InlineFunction(call, info);
  if (!result.isSuccess()) {
    refuse(call, fmt::format("this call cannot be inlined: {}", result.getFailureReason()));
  }
}

void Flattener::flatten(llvm::Function& function) {
  if (!started_.insert(&function).second) return;
  if (checks_) check_instructions(function);
  add_guards(function);
  // Attributes such as optnone or a garbage collector's name would stop or spread by inlining.
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  function.clearGC();
  function.setPersonalityFn(nullptr);
  int rounds = 0;
  for (bool more = true; more;) {
    inline_calls(function);
    optimizer_.tidy(function);
    const std::vector<llvm::CallBase*> resolved = calls_to_definitions(function);
    more = !resolved.empty();
    if (more && ++rounds == kMostRounds) refuse_recursion(*resolved.front());
  }
  finished_.insert(&function);
}

void Flattener::inline_calls(llvm::Function& function) {
  std::size_t size = function.getInstructionCount();
  for (llvm::CallBase* call : calls_to_definitions(function)) {
    llvm::Function& callee = *call->getCalledFunction();
    flatten(callee);
    if (!finished_.contains(&callee)) refuse_recursion(*call);
    size += callee.getInstructionCount();
    if (size > kMostInstructions) {
      refuse(*call, fmt::format("the kernel has over {} instructions once its calls are inlined",
                                kMostInstructions));
    }
    inline_call(*call);
  }
}

}  // namespace kiln::compiler

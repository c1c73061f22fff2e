#pragma once

#include <set>

#include "compiler/passes/optimizer.hpp"

namespace llvm {
class CallBase;
}

namespace kiln::compiler {

/// Inlines everything that a function calls, leaves first. Each function is checked, guarded and
/// tidied once, however many kernels use it, and what no kernel reaches is never looked at.
class Flattener {
 public:
  /// With `checks`, it refuses what some target could not run.
  Flattener(Optimizer& optimizer, bool checks) : optimizer_(optimizer), checks_(checks) {}

  void flatten(llvm::Function& function);

 private:
  void inline_calls(llvm::Function& function);

  Optimizer& optimizer_;
  bool checks_;
  std::set<const llvm::Function*> started_;
  std::set<const llvm::Function*> finished_;
};

/// Inlines a call that is known to allow it.
void inline_call(llvm::CallBase& call);

}  // namespace kiln::compiler

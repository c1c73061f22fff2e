// The pack's code for checks.
#pragma once

#include "compiler/cpu/lanes/pack.hpp"

namespace kiln::compiler::lanes {

/// Leads every check that an active lane fails to one call of kFailFunction.
class Failures {
 public:
  explicit Failures(Pack& pack) : pack_(pack) {}

  void emit_check(llvm::CallInst& check);

  /// Adds that call. Returns the failed lane, in the call's block. Null if there was no check.
  llvm::PHINode* finish();

 private:
  void fail_if(llvm::Value* fails, llvm::CallInst& check, llvm::function_ref<llvm::Value*()> lane);

  struct Exit {
    llvm::BasicBlock* block;
    std::vector<llvm::Value*> values;  // The lane, the site and the words.
  };

  Pack& pack_;
  std::vector<Exit> exits_;
};

}  // namespace kiln::compiler::lanes

// Lowers failures and prints to plain loads, stores and atomics on the result buffer.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <vector>

namespace kiln::compiler {

/// What the item that was inlined into a wrapper needs in order to report.
struct ReportContext {
  llvm::Value* arguments = nullptr;    ///< The argument block.
  std::vector<llvm::Value*> index;     ///< The work item's, as i64.
  llvm::BasicBlock* failed = nullptr;  ///< Where a failed item goes. It must have no phi.
  llvm::SyncScope::ID scope = llvm::SyncScope::System;
  unsigned address_space = 0;  ///< The result buffer's.
};

/// Replaces each call of kFailFunction and kPrintFunction in `wrapper`.
void lower_reports(llvm::Function& wrapper, const ReportContext& context);

/// Sets the member at that offset in the result buffer's alarm, if it has one. `builder` stands
/// before an instruction.
void raise_alarm(llvm::IRBuilder<>& builder, llvm::Value* results, unsigned address_space,
                 std::size_t member);

/// Whether the result buffer already holds a failure, so that the launch must do nothing.
llvm::Value* has_failed(llvm::IRBuilder<>& builder, llvm::Value* results,
                        llvm::SyncScope::ID scope = llvm::SyncScope::System);

}  // namespace kiln::compiler

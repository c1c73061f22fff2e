// The arithmetic of Sum, Min and Max, for the wrappers that own their accumulators.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "image/argument_layout.hpp"

namespace kiln::compiler {

/// The value of one component that combining leaves unchanged.
llvm::Constant* reduction_identity(llvm::LLVMContext& context, const Slot& slot);

/// Combines two values of one component.
llvm::Value* combine(llvm::IRBuilder<>& builder, const Slot& slot, llvm::Value* a, llvm::Value* b);

/// Sets each component at `accumulator` to the identity.
void reset_accumulator(llvm::IRBuilder<>& builder, const Slot& slot, llvm::Value* accumulator);

/// Combines each component at `from` into the one at `into`, without atomics.
void combine_into(llvm::IRBuilder<>& builder, const Slot& slot, llvm::Value* into,
                  llvm::Value* from);

}  // namespace kiln::compiler

// Combines the threads' values of Sum, Min and Max: by shuffles in a wave, then through shared
// memory.
#pragma once

#include "compiler/gpu/shim.hpp"
#include "image/argument_layout.hpp"

namespace kiln::compiler {

/// Calls `body` with the i64 byte offset of each number of a reduction's element.
void for_each_component(llvm::IRBuilder<>& builder, const Slot& slot,
                        llvm::function_ref<void(llvm::Value*)> body);

/// Combines `value` into the number at `target`, which other blocks update too.
void combine_atomically(llvm::IRBuilder<>& builder, const GpuShim& shim, const Slot& slot,
                        llvm::Value* target, llvm::Value* value);

/// The `value` of lane `lane ^ distance`, for a number of any width. The whole wave must reach it.
llvm::Value* exchange_number(llvm::IRBuilder<>& builder, const GpuShim& shim, llvm::Value* value,
                             llvm::Value* lane, unsigned distance);

/// One per kernel. Every thread of the block must reach all the code that it emits.
class BlockReduction {
 public:
  BlockReduction(llvm::IRBuilder<>& builder, const GpuShim& shim);

  /// Combines one component over the block, in an order that only the block's shape decides. What
  /// `use` emits runs on the block's first thread, with the total.
  void reduce(const Slot& slot, llvm::Value* value, llvm::function_ref<void(llvm::Value*)> use);

 private:
  llvm::IRBuilder<>& builder_;
  const GpuShim& shim_;
  WavePlace place_;
  llvm::Value* is_first_ = nullptr;  ///< In the block.
  llvm::Value* lane_ = nullptr;      ///< For exchange_number().
  /// Two rows of a word per wave. They take turns, so one barrier per component is enough.
  llvm::GlobalVariable* totals_ = nullptr;
  llvm::Value* row_ = nullptr;  ///< A local: whose turn it is.
};

}  // namespace kiln::compiler

// A block's shared memory, and sums, extremes and scans over a block that runs a group.
#pragma once

#include <map>

#include "compiler/gpu/shim.hpp"

namespace kiln::compiler {

/// The variables of one kernel.
class SharedMemory {
 public:
  llvm::GlobalVariable* add(llvm::Function& kernel, std::uint64_t bytes);
  std::uint64_t bytes() const { return bytes_; }

 private:
  std::uint64_t bytes_ = 0;
};

/// One per kernel. Every thread of the block must reach all the code that it emits.
class GroupCombiner {
 public:
  struct Results {
    llvm::Value* before = nullptr;  ///< Over the threads with lower numbers.
    llvm::Value* total = nullptr;
  };

  /// The block has `threads` along x.
  GroupCombiner(llvm::IRBuilder<>& builder, const GpuShim& shim, SharedMemory& memory,
                unsigned threads);

  /// It is a barrier too. Without `scans`, only the total is right.
  Results combine(const Slot& slot, llvm::Value* value, bool scans);

 private:
  Results combine_by_waves(const Slot& slot, llvm::Value* value);
  Results combine_in_memory(const Slot& slot, llvm::Value* value, bool scans);
  Results combine_parts(const Slot& slot, llvm::Value* totals, unsigned parts,
                        llvm::Value* own_part);
  llvm::Value* scratch(llvm::Type* type, unsigned count);

  llvm::IRBuilder<>& builder_;
  const GpuShim& shim_;
  SharedMemory& memory_;
  unsigned threads_;
  llvm::Value* thread_;
  /// A local: which of two rows the waves' totals take. With turns, one barrier is enough.
  llvm::Value* turn_;
  std::map<unsigned, llvm::GlobalVariable*> scratch_;  ///< By the width of its numbers.
};

}  // namespace kiln::compiler

// Groups on a GPU. All threads meet after each piece, also those whose item failed, so a failure
// cannot leave the others waiting at a barrier.
#pragma once

#include "compiler/gpu/group_combiner.hpp"
#include "compiler/groups/pieces.hpp"

namespace kiln::compiler {

/// One group of a launch. Each list has an i64 per axis, as in GroupParameters.
struct GroupPlace {
  std::vector<llvm::Value*> first;
  std::vector<llvm::Value*> id;
  std::vector<llvm::Value*> end;
};

/// One per kernel. Every thread of the block must reach all the code that it emits.
class GroupRunner {
 public:
  /// `repeats` says that the block goes on to other groups, or to reductions.
  GroupRunner(llvm::IRBuilder<>& builder, const GpuShim& shim, const Signature& signature,
              const Pieces& cut, bool repeats);

  /// Runs one group, unless `runs` is false. If it does not, or fails, the block goes to `stop`.
  /// `arguments` are the launch's header, and then the item's arguments for its slots.
  void run(const GroupPlace& place, llvm::ArrayRef<llvm::Value*> arguments, llvm::Value* runs,
           llvm::BasicBlock* stop);

  GroupCombiner& combiner() { return combiner_; }
  std::uint64_t shared_bytes() const { return memory_.bytes(); }

 private:
  bool run_piece(const Piece& piece, llvm::Value* runs);
  void leave_piece(const Piece& piece, bool may_fail, llvm::ArrayRef<llvm::BasicBlock*> starts);
  void check_agreement(const Piece& piece, llvm::Value* choice);
  void lower_failures(llvm::BasicBlock* after);
  void combine(const Combining& how);
  llvm::Value* word(llvm::Value* number);
  llvm::Value* failure_flag();
  void stop_if_flagged();

  llvm::IRBuilder<>& builder_;
  const GpuShim& shim_;
  const Signature& signature_;
  const Pieces& cut_;
  bool repeats_;
  SharedMemory memory_;
  GroupCombiner combiner_;
  llvm::Value* thread_;
  std::vector<llvm::Value*> shared_arrays_;
  std::vector<llvm::Value*> variables_;
  /// Two flags that say that an item failed, and the first thread's choice. Null if threads never
  /// meet.
  llvm::GlobalVariable* words_ = nullptr;
  /// A local: which flag is in use. A thread that is ahead must not raise one that others still
  /// read.
  llvm::Value* turn_ = nullptr;

  // Of the group that is being run.
  llvm::Value* header_ = nullptr;
  llvm::BasicBlock* stop_ = nullptr;
  std::vector<llvm::Value*> index_;
  std::vector<llvm::Value*> arguments_;
};

}  // namespace kiln::compiler

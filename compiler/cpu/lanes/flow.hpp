// An item's control flow, seen one loop at a time.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <deque>
#include <vector>

namespace kiln::compiler::lanes {

/// A block, or a whole loop. The steps of one pass through a loop's body, or through the item, form
/// a graph without cycles.
struct Step {
  llvm::BasicBlock* block = nullptr;  ///< For a loop, its header.
  const Step* body = nullptr;         ///< For a loop, its first step.
  const Step* loop = nullptr;         ///< The loop whose body this is in.
  std::size_t order = 0;              ///< Every edge leads to a higher one.
  std::vector<const Step*> next;      ///< One per edge. Null for an edge that ends the pass.

  /// The dominator tree. A step followed by its children's subtrees is in an order that can run.
  const Step* parent = nullptr;
  std::vector<const Step*> children;
  bool always = false;  ///< Whoever takes the parent takes this too.
  bool rare = false;    ///< The branch to it is marked as unlikely.
};

/// What becomes of lanes that leave one step by different edges.
struct Split {
  std::vector<const Step*> apart;  ///< The steps that only some of them take.
  std::vector<const Step*> joins;  ///< The steps that they reach by different edges.
  const Step* reunion = nullptr;   ///< The first that all take. Null if they end the pass apart.
};

Split follow_split(const Step& from);

class Flow {
 public:
  /// The item's loops must be natural, simplified and in LCSSA form.
  explicit Flow(llvm::Function& item);

  const Step& entry() const { return steps_.front(); }
  /// Each follows its dominators.
  const std::vector<llvm::BasicBlock*>& blocks() const { return blocks_; }
  const Step& step_of(const llvm::BasicBlock* block) const { return *of_block_.at(block); }
  const llvm::Loop& loop_of(const Step& step) const { return *loops_.getLoopFor(step.block); }
  bool dominates(const Step& a, const Step& b) const {
    return dominators_.dominates(a.block, b.block);
  }

 private:
  Step* step_within(const llvm::Loop* level, const llvm::BasicBlock* block) const;
  void link(Step& step);

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::vector<llvm::BasicBlock*> blocks_;
  std::deque<Step> steps_;
  llvm::DenseMap<const llvm::BasicBlock*, Step*> of_block_;
  llvm::DenseMap<const llvm::Loop*, Step*> of_loop_;
};

}  // namespace kiln::compiler::lanes

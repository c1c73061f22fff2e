// Which values can differ between the items of a group.
#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Value;
}  // namespace llvm

namespace kiln::compiler {

/// A failure ends the whole group, so a branch to one parts no items.
class Uniformity {
 public:
  /// With a data race, items can read different values at one address that the kernel writes.
  enum class Races : bool { absent, possible };

  /// The item's first `rank` parameters are what differs at its start.
  Uniformity(const llvm::Function& item, int rank, Races races);

  bool varies(const llvm::Value* value) const { return varying_.contains(value); }
  /// Whether some items may run the block when others do not.
  bool is_partial(const llvm::BasicBlock* block) const { return partial_.contains(block); }

 private:
  void find_live_blocks(const llvm::Function& item);
  void find_postdominators();
  std::vector<unsigned> live_successors(const llvm::BasicBlock* block) const;
  void mark(const llvm::Value* value);
  void part_at(const llvm::BasicBlock* branch);

  /// Those that lead to a return or a barrier.
  std::vector<const llvm::BasicBlock*> live_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> numbers_;
  std::vector<llvm::BitVector> postdominators_;
  llvm::DenseSet<const llvm::Value*> varying_;
  llvm::DenseSet<const llvm::BasicBlock*> partial_;
  std::vector<const llvm::Value*> pending_;
};

}  // namespace kiln::compiler

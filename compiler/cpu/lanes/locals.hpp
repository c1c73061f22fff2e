// Memory that each lane has a copy of: local arrays, and the accumulators of reductions.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>

#include <cstdint>
#include <vector>

namespace llvm {
class Function;
class Value;
}  // namespace llvm

namespace kiln::compiler::lanes {

/// Turns short copies and fills, and all those of local arrays, into loads and stores of numbers.
void expand_copies(llvm::Function& item);

class Locals {
 public:
  struct Memory {
    std::uint64_t bytes = 0;   ///< Of one lane's copy.
    std::uint64_t stride = 0;  ///< From one lane's copy to the next.
    /// The copies alternate number by number, so that one vector holds every lane's `a[j]`. That
    /// takes accesses of one size. Otherwise each copy is in one piece.
    bool interleaved = false;
  };

  /// Finds the item's local arrays.
  explicit Locals(llvm::Function& item);

  /// Adds a reduction's parameter. Returns false if its numbers cannot be interleaved.
  bool add_accumulator(llvm::Value& parameter, std::uint64_t bytes, std::uint64_t number_bytes);

  /// By the alloca or parameter.
  const llvm::MapVector<llvm::Value*, Memory>& all() const { return memories_; }
  std::uint64_t bytes() const;
  bool is_interleaved(const llvm::Value* address) const { return interleaved_.contains(address); }

  /// Scales the item's offsets into interleaved memory, to step over the other lanes' numbers.
  void spread(unsigned lanes);

 private:
  bool add(llvm::Value& root, std::uint64_t bytes, std::uint64_t number_bytes);

  llvm::MapVector<llvm::Value*, Memory> memories_;
  llvm::DenseSet<const llvm::Value*> interleaved_;
  llvm::Function& item_;
};

}  // namespace kiln::compiler::lanes

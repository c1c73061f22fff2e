// Accesses to numbers that lie side by side, such as the x, y and z of a Vec.
#pragma once

#include "compiler/cpu/lanes/shapes.hpp"

namespace kiln::compiler::lanes {

/// Loads, stores or private sums of consecutive numbers of one size, to be done as one access.
struct Neighbours {
  llvm::SmallVector<llvm::Instruction*, 4> members;  ///< From the lowest address up.
  llvm::Value* address = nullptr;                    ///< The first member's.
  Shape shape;                                       ///< Of the address.
  std::int64_t number_bytes = 0;

  bool loads() const { return llvm::isa<llvm::LoadInst>(members[0]); }
  bool stores() const { return llvm::isa<llvm::StoreInst>(members[0]); }
  /// Whether the lanes' numbers lie so close that one wide access and shuffles reach them all.
  bool is_dense() const;
};

/// Gives each plain access whose address differs between lanes a group, if only of itself. It moves
/// a group's members next to each other.
class NeighbourGroups {
 public:
  NeighbourGroups(const Flow& flow, const Shapes& shapes);

  /// Null for an instruction that is no such access.
  const Neighbours* of(const llvm::Instruction& access) const { return of_.lookup(&access); }

 private:
  std::deque<Neighbours> groups_;
  llvm::DenseMap<const llvm::Instruction*, const Neighbours*> of_;
};

}  // namespace kiln::compiler::lanes

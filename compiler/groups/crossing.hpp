// What an item keeps across its barriers.
#pragma once

#include <llvm/ADT/BitVector.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "image/argument_layout.hpp"

namespace llvm {
class AllocaInst;
class BasicBlock;
class Function;
}  // namespace llvm

namespace kiln::compiler {

enum class Kept : std::uint8_t {
  uniform,  ///< One value for the whole group.
  varying,  ///< One for each item.
  local,    ///< A local array of each item.
};

/// A barrier that combines takes the items' numbers from the variable `numbers`. A scan leaves the
/// sum before each item there.
struct Combining {
  Slot reduction;
  unsigned numbers = 0;
  unsigned total = 0;
  bool scans = false;
};

struct Crossings {
  struct Variable {
    llvm::AllocaInst* memory = nullptr;
    Kept kept = Kept::varying;
    llvm::BitVector crosses;  ///< By barrier.
  };
  /// The edge between two blocks, where its call was.
  struct Barrier {
    llvm::BasicBlock* before = nullptr;
    llvm::BasicBlock* after = nullptr;
    std::uint32_t site = 0;
    bool may_be_partial = false;
    std::optional<Combining> combining;
  };

  std::vector<Variable> variables;
  std::vector<Barrier> barriers;
};

/// Removes the item's barriers, and moves each value that crosses one to a local variable. Cheap
/// arithmetic is repeated instead, so that addresses keep their form.
Crossings find_crossings(llvm::Function& item, int rank);

}  // namespace kiln::compiler

// The calls at which a group's items wait for each other.
//
//   barriers     what the calls are
//   uniformity   finds the values that all items of a group agree on
//   crossing     finds what an item keeps across a barrier
//   pieces       cuts the item into functions with no barrier, which each target then runs
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "image/site.hpp"

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

namespace kiln::compiler {

/// A barrier that combines has the item's number as this operand, and returns a pair.
inline constexpr unsigned kCombinedOperand = 2;
inline constexpr unsigned kBeforeResult = 0;
inline constexpr unsigned kTotalResult = 1;

bool is_barrier(const llvm::Instruction& instruction);

/// The site that reports a barrier which only part of a group reached.
std::uint32_t site_of(const llvm::Instruction& barrier);

/// What a barrier combines, as a reduction of one number, if it does.
std::optional<Slot> combination_of(const llvm::Instruction& barrier);

/// Turns the calls of kiln/kernel/group.hpp in a flattened item into barriers, and adds their
/// sites.
void extract_barriers(llvm::Function& item, std::vector<Site>& sites);

}  // namespace kiln::compiler

// Cuts a group's item at its barriers. A target runs each piece for the whole group, then the next.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <kiln/image.hpp>
#include <kiln/signature.hpp>
#include <optional>
#include <vector>

#include "compiler/groups/crossing.hpp"

namespace kiln::compiler {

/// In place of a piece's number: the item has returned.
inline constexpr unsigned kItemEnd = 0;

struct KeptVariable {
  llvm::Type* type = nullptr;  ///< For one item.
  llvm::Align alignment;
  Kept kept = Kept::varying;
};

struct Piece {
  /// A parameter after the item's own: a variable's address, or a uniform one's value.
  struct Input {
    unsigned variable = 0;
    bool by_value = false;
  };

  llvm::Function* function = nullptr;
  std::vector<Input> inputs;

  /// The barrier that it follows. The first piece follows none.
  std::uint32_t site = 0;
  std::optional<Combining> combining;

  /// The pieces that can come next, or kItemEnd. There are none if it always fails.
  std::vector<unsigned> exits;
  /// With several, the i32 variable that says which. If it is varying, items may disagree.
  std::optional<unsigned> choice;
};

struct Pieces {
  std::vector<KeptVariable> variables;
  std::vector<Piece> pieces;
};

enum class Keeping : std::uint8_t {
  per_thread,  ///< Each item is given addresses of its own.
  in_arrays,   ///< All are given the same, of arrays with an element for each item's number.
};

/// Passes for the item, so that less crosses its barriers, and then for each piece.
inline constexpr const char* kBeforeCutting =
    "correlated-propagation,instcombine<no-verify-fixpoint>,simplifycfg,adce";
inline constexpr const char* kAfterCutting =
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(licm<allowspeculation>),early-cse<memssa>,adce";

/// Replaces `item`, which has no field marks, with its pieces.
Pieces cut_at_barriers(llvm::Function& item, const Signature& signature, const Variant& variant,
                       Keeping keeping);

/// Adds the arguments for a piece's inputs, given the address of each variable.
void pass_variables(llvm::IRBuilder<>& builder, const Pieces& cut, const Piece& piece,
                    llvm::ArrayRef<llvm::Value*> addresses, std::vector<llvm::Value*>& arguments);

/// Ends the block with a branch to the start of the piece that `choice` names. The block at
/// kItemEnd is for the end of the item, and so the first piece is not among `starts`.
void branch_to_exit(llvm::IRBuilder<>& builder, const Piece& piece, llvm::Value* choice,
                    llvm::ArrayRef<llvm::BasicBlock*> starts);

/// Ends the block with the failure of an item whose choice is not that of the group's first.
void fail_at_barrier(llvm::IRBuilder<>& builder, const Pieces& cut, const Piece& piece,
                     llvm::Value* own, llvm::Value* first);

/// The item's place on each axis, as i64, from its number in the group.
std::vector<llvm::Value*> places_in_group(llvm::IRBuilder<>& builder, const Shape& group,
                                          llvm::Value* number);

}  // namespace kiln::compiler

// Finds a stencil's neighbouring blocks once for each box of a listed launch.
//
// An item that reaches cells at constant offsets from its own becomes a box item. Its last index
// numbers all the items of a box, so that one row of lanes covers the box, and its other indices
// are the box's origin. Each such cell then lies at a constant distance from that number, in one of
// a few boxes whose addresses it takes as further parameters.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>
#include <kiln/image.hpp>
#include <kiln/kernel/abi.hpp>
#include <kiln/signature.hpp>
#include <vector>

#include "compiler/cpu/row.hpp"

namespace kiln::compiler {

class NearCells {
 public:
  /// A box of a field, some whole boxes away from the item's.
  struct Neighbour {
    unsigned base = 0;  ///< The position of the field among the item's parameters.
    const Assumptions* field = nullptr;
    std::array<std::int64_t, device_abi::kMaxRank> steps{};

    friend bool operator==(const Neighbour&, const Neighbour&) = default;
  };

  /// Returns `item`, which is specialised, or the box item that replaces it. `variant` must outlive
  /// this.
  llvm::Function& rewrite(llvm::Function& item, const Signature& signature, const Variant& variant,
                          const CpuTools& tools);

  bool has_box_item() const { return !neighbours_.empty(); }
  std::size_t walks() const { return neighbours_.size(); }
  /// How many parameters it added after the item's own.
  unsigned parameter_count() const;

  /// Their values for one box. `arguments` are those of the item's own, after its index.
  std::vector<llvm::Value*> emit_arguments(llvm::IRBuilder<>& builder,
                                           llvm::ArrayRef<llvm::Value*> origin,
                                           llvm::ArrayRef<llvm::Value*> arguments) const;

 private:
  Shape box_;
  std::vector<Neighbour> neighbours_;
};

/// Turns the index that `item` was given by `row` into the one that a failure reports.
void make_index_whole(llvm::IRBuilder<>& builder, const llvm::Function& item, llvm::Function& row,
                      std::vector<llvm::Value*>& index);

}  // namespace kiln::compiler

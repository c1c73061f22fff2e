// How a target's wrapper reads the list of a listed launch.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <kiln/image.hpp>
#include <vector>

#include "compiler/passes/arguments.hpp"

namespace kiln::compiler {

/// All values are i64, but for the mask.
class ListReader {
 public:
  struct Box {
    std::vector<llvm::Value*> origin;
    llvm::Value* mask = nullptr;
  };

  ListReader(llvm::IRBuilder<>& builder, llvm::Value* header, unsigned address_space, int rank,
             const Variant& variant);

  /// Where boxes of rank 1 just follow each other, reads them as one that has no end.
  void join_boxes_in_a_row();

  llvm::Value* row_items() const { return extents_.back(); }
  llvm::Value* box_items() const { return box_items_; }
  llvm::Value* count() const;

  /// It adds blocks.
  Box box(llvm::Value* number) const;

  /// The place along each axis of a box's item, which is numbered in row-major order.
  std::vector<llvm::Value*> places(llvm::Value* item) const;

 private:
  llvm::IRBuilder<>& builder_;
  ArgumentBlock header_;
  unsigned address_space_;
  std::vector<llvm::Value*> extents_;
  llvm::Value* box_items_;
};

}  // namespace kiln::compiler

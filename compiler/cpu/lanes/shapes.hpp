// Which values differ between lanes, and where the lanes part and meet.
#pragma once

#include "compiler/cpu/lanes/flow.hpp"
#include "compiler/cpu/lanes/locals.hpp"
#include "compiler/cpu/lanes/strides.hpp"

namespace kiln::compiler::lanes {

class Shapes {
 public:
  /// `along` is the parameter that counts up from lane to lane.
  Shapes(const Flow& flow, const Locals& locals, const llvm::Argument& along);

  Shape operator()(const llvm::Value* value) const { return shapes_.lookup_or(value, kUniform); }

  /// Whether some of the lanes that take the step's parent may take it while others do not.
  bool is_partial(const Step& step) const { return partial_.contains(&step); }
  /// Whether lanes may come to the block by different edges, or from different passes of a loop.
  bool is_join(const llvm::BasicBlock* block) const { return joins_.contains(block); }
  /// Whether lanes may leave a block by different edges, or a loop at different times.
  bool splits(const Step& step) const { return splits_.contains(&step); }

 private:
  Shape derive(const llvm::Instruction& instruction) const;
  void split_at(const Step& step);

  const Flow& flow_;
  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
  llvm::DenseSet<const Step*> partial_;
  llvm::DenseSet<const Step*> splits_;
  llvm::DenseSet<const llvm::BasicBlock*> joins_;
};

}  // namespace kiln::compiler::lanes

// Folds the layouts that a variant fixes into the walks of kiln/kernel/field_tree.hpp.
#pragma once

#include <kiln/image.hpp>

namespace llvm {
class Argument;
class Function;
class TargetLibraryInfoImpl;
}  // namespace llvm

namespace kiln::compiler {

class Optimizer;

/// Makes the layout of an item's field a constant, if it is fixed. `base` is its first parameter.
void fold_layout(llvm::Argument& base, const Assumptions& assumed);

/// Unrolls the loops over constant layouts, whatever their size, since most of each then folds.
void unroll_walks(llvm::Function& item, Optimizer& optimizer,
                  const llvm::TargetLibraryInfoImpl& library);

}  // namespace kiln::compiler

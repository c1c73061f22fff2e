#pragma once

#include <kiln/image.hpp>
#include <kiln/signature.hpp>

namespace llvm {
class Function;
class TargetLibraryInfoImpl;
}  // namespace llvm

namespace kiln::compiler {

class Optimizer;

/// Folds what `variant` assumes into a copy of an item function, simplifies it, and unrolls its
/// short loops, so that a target's own passes see plain values and addresses.
void specialise_item(llvm::Function& item, const Signature& signature, const Variant& variant,
                     Optimizer& optimizer, const llvm::TargetLibraryInfoImpl& library);

/// Adds a copy of a function to its module.
llvm::Function& copy_of(llvm::Function& function);

}  // namespace kiln::compiler

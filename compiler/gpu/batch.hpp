// Several light work items in one thread. A GPU's memory needs more loads in flight than such an
// item has, so a batch makes the loads of all its items before it uses any.
#pragma once

#include <kiln/signature.hpp>

namespace llvm {
class Function;
}

namespace kiln::compiler {

inline constexpr int kBatchItems = 4;

/// Adds `i1 (kBatchItems indices along axis, the item's parameters...)`, to be inlined. It either
/// runs all those items and returns true, or, if one of them would fail, has no effect.
///
/// `item` comes from specialise_item. Returns null if it is too heavy to gain, has control flow
/// other than checks, or has a check that depends on its own stores.
llvm::Function* add_batch(llvm::Function& item, const Signature& signature, int axis);

}  // namespace kiln::compiler

#pragma once

namespace llvm {
class Function;
}

namespace kiln::compiler::lanes {

/// Keeps masks in vectors of `bits`-bit numbers, as compares make them and blends take them. On a
/// CPU without mask registers, LLVM would pack and unpack a vector of i1 at every branch.
/// Any later pass over the IR would undo this.
void widen_masks(llvm::Function& function, unsigned lanes, unsigned bits, unsigned register_bits);

}  // namespace kiln::compiler::lanes

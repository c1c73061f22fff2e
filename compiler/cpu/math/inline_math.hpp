#pragma once

namespace llvm {
class Function;
}

namespace kiln::compiler {

/// Replaces calls of the common math functions with plain arithmetic, which vectorises like any
/// other and gives the same bits in every lane. The processor must have fused multiply-add.
/// Returns whether there were any.
bool inline_math(llvm::Function& item);

}  // namespace kiln::compiler

// Fits code that was laid out for 64-bit pointers to a target with 32-bit ones.
#pragma once

namespace llvm {
class Module;
}

namespace kiln::compiler {

/// Rewrites a module, which still has its 64-bit data layout, so that it means the same under a
/// 32-bit one. A pointer keeps its 8 bytes in memory, and uses the lower 4. So `long`, `size_t` and
/// every struct are as on the other targets.
///
/// Constants with external linkage are for the runtime to read, and take the new layout.
void keep_wide_layouts(llvm::Module& module);

}  // namespace kiln::compiler

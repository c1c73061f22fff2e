// What a work item's own loops mean for a GPU.
#pragma once

namespace llvm {
class Function;
class TargetLibraryInfoImpl;
}  // namespace llvm

namespace kiln::compiler {

/// Asks for a specialised item's short counted loops to be unrolled, if they load and never store.
/// A thread then starts several iterations' loads at once.
void overlap_iterations(llvm::Function& item, const llvm::TargetLibraryInfoImpl& library);

/// Whether a loop of a specialised item can end by what it computes, other than by failing.
bool has_uneven_loops(llvm::Function& item, const llvm::TargetLibraryInfoImpl& library);

}  // namespace kiln::compiler

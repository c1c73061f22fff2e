// The loops of a listed launch on the CPU.
#pragma once

#include "compiler/cpu/near_cells.hpp"
#include "compiler/passes/lists.hpp"

namespace kiln::compiler {

/// Runs the row from an index up to an end, with the arguments that NearCells added. Returns
/// whether an item failed.
using RunRow = llvm::function_ref<llvm::Value*(llvm::ArrayRef<llvm::Value*> index, llvm::Value* end,
                                               llvm::ArrayRef<llvm::Value*> near_arguments)>;

/// Runs items [first, last) box by box, up to the first failure, and leaves the builder after them.
/// `arguments` are the item's own, after its index.
void emit_list_loops(llvm::IRBuilder<>& builder, const ListReader& list, const NearCells& near,
                     llvm::Value* first, llvm::Value* last, llvm::ArrayRef<llvm::Value*> arguments,
                     RunRow run_row);

}  // namespace kiln::compiler

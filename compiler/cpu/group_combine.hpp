// Sums, extremes and scans over a group on the CPU, where its items' numbers lie in an array.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/groups/crossing.hpp"

namespace kiln::compiler {

/// Returns the total of `count` numbers. A scan replaces each with the sum of those before it.
llvm::Value* combine_array(llvm::IRBuilder<>& builder, const Combining& how, llvm::Value* numbers,
                           std::uint64_t count);

}  // namespace kiln::compiler

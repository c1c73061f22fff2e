// Where libclc, which is written to OpenCL's rules, falls short of C's.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string_view>
#include <vector>

namespace kiln::compiler {

/// Calls the library's function of a name in libm's double form, for the type of the arguments.
using LibraryCall =
    llvm::function_ref<llvm::Value*(std::string_view, const std::vector<llvm::Value*>&)>;

/// What stands in for libclc's own `name`, or null where that serves.
llvm::Value* replace_neutral_math(llvm::IRBuilder<>& builder, std::string_view name,
                                  const std::vector<llvm::Value*>& arguments, LibraryCall call);

/// libclc makes table indices from floats that may be NaN, which NVIDIA chips convert to INT_MIN.
void saturate_conversions(llvm::Function& function);

}  // namespace kiln::compiler

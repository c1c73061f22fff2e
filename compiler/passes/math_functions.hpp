// The C math functions that kernels may call. Every target provides each in both precisions.
#pragma once

#include <span>
#include <string_view>

namespace llvm {
class Function;
}

namespace kiln::compiler {

struct MathFunction {
  std::string_view name;  ///< For double. The float form ends in 'f'.
  /// The result, then the parameters: x is the floating type, i is int32 and l is int64.
  std::string_view type;
};

std::span<const MathFunction> math_functions();

/// Whether `function` declares one of them, with the right type.
bool is_math_function(const llvm::Function& function);

}  // namespace kiln::compiler

#pragma once

#include <kiln/signature.hpp>
#include <string_view>

namespace kiln::compiler {

/// Reads a "kiln-kernel" attribute, such as "Index<1>, View<float32> y, float32 a -> int32". It is
/// what Signature::to_string() prints between its brackets. Throws invalid_argument.
Signature parse_ir_signature(std::string_view text);

}  // namespace kiln::compiler

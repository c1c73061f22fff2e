// Turns an argument into the bytes of a parameter's type.
#pragma once

#include <cstddef>
#include <kiln/argument.hpp>
#include <string>

namespace kiln::detail {

/// Writes `type.size()` bytes, or returns false. Integers convert to any number that holds their
/// value, and floats to any float whose range does; all else must match by layout.
bool convert_value(const Argument& argument, const ElementType& type, std::byte* out);

/// For an error, such as "the integer 300" or "a tensor of float32[4, 3]".
std::string describe(const Argument& argument);

/// For an error: why two structs of one size differ. Empty for any other pair of types.
std::string struct_difference(const DataType& expected, const DataType& given);

}  // namespace kiln::detail

// Numbers, shapes and ranges as they are typed and printed. Errors give the reason alone.
#pragma once

#include <kiln/range.hpp>
#include <kiln/signature.hpp>
#include <string>
#include <string_view>

#include "tools/npy.hpp"

namespace kiln::cli {

/// Reads "2", "true" or "1,2,3", with or without brackets. A number must fit its type.
Array parse_value(std::string_view text, const ElementType& type);

/// What a Sum, Min or Max starts from.
Array identity_of(ParameterKind reduction, const ElementType& type);

/// Such as "2.5" or "[[1, 2], [3, 4]]". A struct is its bytes in hexadecimal.
std::string format_array(const Array& array);

/// Reads "512,512".
Shape parse_shape(std::string_view text);

/// Reads END or BEGIN:END for each axis, as in "512,2:510".
Range parse_range(std::string_view text);

}  // namespace kiln::cli

#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace kiln::detail {

/// Parses a graph's text, which may have a byte order mark and comments. It checks the limits of
/// description.hpp before it builds anything. Throws invalid_file with the reason alone.
nlohmann::json parse_limited_json(std::string_view text);

}  // namespace kiln::detail

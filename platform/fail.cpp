#include "platform/fail.hpp"

#include <algorithm>

namespace kiln {

void throw_formatted(ErrorCode code, fmt::string_view format, fmt::format_args args) {
  std::string message = fmt::vformat(format, args);
  std::ranges::replace(message, '\0', '?');  // A name from a file or a client could cut it short.
  throw Error(code, message);
}

}  // namespace kiln

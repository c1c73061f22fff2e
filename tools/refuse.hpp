#pragma once

#include <fmt/core.h>

#include <kiln/error.hpp>

namespace kiln::cli {

/// Throws a kiln::Error with a formatted message.
template <class... Args>
[[noreturn]] void refuse(ErrorCode code, fmt::format_string<const Args&...> format,
                         const Args&... args) {
  throw Error(code, fmt::vformat(format, fmt::make_format_args(args...)));
}

}  // namespace kiln::cli

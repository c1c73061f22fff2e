#pragma once

#include <fmt/core.h>

#include <kiln/error.hpp>

namespace kiln {

/// Out of line, so that a check on a hot path costs its caller only a branch.
[[noreturn]] void throw_formatted(ErrorCode code, fmt::string_view format, fmt::format_args args);

/// Throws a kiln::Error with a formatted message.
template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<const Args&...> format,
                       const Args&... args) {
  throw_formatted(code, format, fmt::make_format_args(args...));
}

}  // namespace kiln

#pragma once

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::platform {

/// std::from_chars, which Emscripten's library has for integers alone.
template <class T>
std::from_chars_result from_chars(const char* first, const char* last, T& value) {
  if constexpr (requires { std::from_chars(first, last, value); }) {
    return std::from_chars(first, last, value);
  } else {
    const std::string text(first, last);
    char* end = nullptr;
    errno = 0;
    const double number = std::strtod(text.c_str(), &end);
    if (end == text.c_str()) return {first, std::errc::invalid_argument};
    if (errno == 0) value = static_cast<T>(number);
    return {first + (end - text.c_str()),
            errno == 0 ? std::errc{} : std::errc::result_out_of_range};
  }
}

/// Nothing unless all of `text` is one number that a T holds.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = platform::from_chars(std::data(text), last, value);
  return error == std::errc{} && end == last ? std::optional(value) : std::nullopt;
}

}  // namespace kiln::platform

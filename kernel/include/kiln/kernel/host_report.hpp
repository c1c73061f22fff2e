// Failures and prints of a kernel that the host calls as a plain function.
#pragma once

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kiln::kernel_detail {

template <class T>
std::string shortest_text(T number) {
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, number).ptr};
}

inline std::string word_text(char kind, std::uint64_t word) {
  switch (kind) {
    case 'i':
      return shortest_text(static_cast<std::int64_t>(word));
    case 'f':
      return shortest_text(std::bit_cast<float>(static_cast<std::uint32_t>(word)));
    case 'd':
      return shortest_text(std::bit_cast<double>(word));
    case 'b':
      return word != 0 ? "true" : "false";
    case 'v':
      return "a view";
    default:
      return shortest_text(word);
  }
}

/// Consumes one value, or one bracketed list, from `kinds` and `words`.
inline std::string field_text(const char*& kinds, const std::uint64_t*& words) {
  std::string text;
  for (int depth = 0; text.empty() || depth > 0;) {
    const char kind = *kinds++;
    if (kind != ']' && !text.empty() && text.back() != '[') text += ", ";
    if (kind == '[' || kind == ']') {
      depth += kind == '[' ? 1 : -1;
      text += kind;
    } else {
      text += word_text(kind, *words++);
    }
  }
  return text;
}

/// Fills each field in its default form: what follows a colon, as in {:.2f}, is ignored.
inline std::string report_text(std::string_view format, const char* kinds,
                               const std::uint64_t* words) {
  const auto mismatch = [&] {
    return std::invalid_argument("the format \"" + std::string(format) +
                                 "\" does not fit its values");
  };
  std::string text;
  for (std::size_t at = 0; at < format.size(); ++at) {
    const char c = format[at];
    if (c != '{' && c != '}') {
      text += c;
    } else if (at + 1 < format.size() && format[at + 1] == c) {
      text += format[++at];
    } else {
      at = format.find('}', at);
      if (c == '}' || at == std::string_view::npos || *kinds == '\0') throw mismatch();
      text += field_text(kinds, words);
    }
  }
  if (*kinds != '\0') throw mismatch();
  return text;
}

[[noreturn]] inline void fail_with_words(const char* format, const char* kinds,
                                         const std::uint64_t* words) {
  throw std::runtime_error(report_text(format, kinds, words));
}

inline void print_words(const char* format, const char* kinds, const std::uint64_t* words) {
  std::puts(report_text(format, kinds, words).c_str());
}

}  // namespace kiln::kernel_detail

#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace kiln::random_kernels {

struct Piece {
  Piece(std::string words) : text(std::move(words)) {}
  Piece(const char* words) : text(words) {}
  Piece(std::integral auto number) : text(std::to_string(number)) {}

  std::string text;
};

/// Replaces $0 to $9. Unlike a function's arguments, a list is evaluated in order, so pieces that
/// roll dice give the same text with every compiler.
inline std::string fill(std::string_view pattern, std::initializer_list<Piece> pieces) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '$') {
      text += pieces.begin()[pattern[++at] - '0'].text;
    } else {
      text += pattern[at];
    }
  }
  return text;
}

}  // namespace kiln::random_kernels

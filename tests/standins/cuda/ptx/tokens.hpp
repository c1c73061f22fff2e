// PTX text as a sequence of words, strings and single punctuation marks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace standin::ptx {

struct Token {
  std::string_view text;  ///< A word keeps its dots: "ld.global.f32", "%tid.x", ".reg".
  int line = 0;
};

/// Ends with an empty token. Drops comments, and the debug directives .loc and .file.
std::vector<Token> tokenize(std::string_view text);

/// Refuses the module.
[[noreturn]] void reject(int line, const std::string& why);

class Cursor {
 public:
  explicit Cursor(const Token* at) : at_(at) {}

  std::string_view peek() const { return at_->text; }
  int line() const { return at_->line; }
  bool at_end() const { return at_->text.empty(); }

  std::string_view next();
  bool take(std::string_view text);
  void expect(std::string_view text);
  /// With any minus sign. The hexadecimal form of a float, 0f... or 0d..., gives its bits.
  std::uint64_t number();
  /// Moves past a "{" and all up to its "}".
  void skip_block();

 private:
  const Token* at_;
};

bool is_number(std::string_view text);

}  // namespace standin::ptx

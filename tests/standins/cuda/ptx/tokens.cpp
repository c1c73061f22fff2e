#include "tests/standins/cuda/ptx/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "tests/standins/common/status.hpp"

namespace standin::ptx {
namespace {

bool in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' ||
         letter == '%' || letter == '.';
}

/// The length of the start of `text`, up to and with `end`, which is sought from `from`.
std::size_t through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

std::size_t word_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size()) {
    if (text.substr(length, 2) == "::") length += 2;
    if (length == text.size() || !in_word(text[length])) break;
    ++length;
  }
  return length;
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  int line = 1;
  while (!text.empty()) {
    std::size_t length = std::max<std::size_t>(word_length(text), 1);
    const std::string_view word = text.substr(0, length);
    if (text.starts_with("//") || word == ".loc" || word == ".file") {
      length = through(text, "\n", 0);
    } else if (text.starts_with("/*")) {
      length = through(text, "*/", 2);
    } else if (std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      if (text[0] == '"') length = through(text, "\"", 1);
      tokens.push_back({text.substr(0, length), line});
    }
    line += static_cast<int>(std::ranges::count(text.substr(0, length), '\n'));
    text.remove_prefix(length);
  }
  tokens.push_back({{}, line});
  return tokens;
}

void reject(int line, const std::string& why) {
  violate(Status::invalid_image, "PTX line {}: {}", line, why);
}

bool is_number(std::string_view text) {
  return text == "-" || (!text.empty() && text[0] >= '0' && text[0] <= '9');
}

std::string_view Cursor::next() {
  if (at_end()) reject(line(), "the text ends early");
  return at_++->text;
}

bool Cursor::take(std::string_view text) {
  if (peek() != text) return false;
  ++at_;
  return true;
}

void Cursor::expect(std::string_view text) {
  if (!take(text)) reject(line(), fmt::format("expected '{}', not '{}'", text, peek()));
}

std::uint64_t Cursor::number() {
  const bool negative = take("-");
  const int where = line();
  const std::string_view word = next();
  std::string_view digits = word;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (digits.starts_with("0x") || digits.starts_with("0X") ||
      (!negative && (digits.starts_with("0f") || digits.starts_with("0d")))) {
    base = 16;
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const char* const begin = std::to_address(digits.begin());
  const auto [end, error] = std::from_chars(begin, begin + digits.size(), value, base);
  if (error != std::errc() || end != begin + digits.size()) {
    reject(where, fmt::format("'{}' is not a number that the stand-in knows", word));
  }
  return negative ? -value : value;
}

void Cursor::skip_block() {
  expect("{");
  for (int depth = 1; depth > 0;) {
    const std::string_view word = next();
    depth += static_cast<int>(word == "{") - static_cast<int>(word == "}");
  }
}

}  // namespace standin::ptx

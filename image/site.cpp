#include "image/site.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "platform/fail.hpp"

namespace kiln {
namespace {

bool is_bracket(char kind) { return kind == '[' || kind == ']'; }

[[noreturn]] void refuse(std::string_view reason) {
  fail(ErrorCode::invalid_argument, "{}", reason);
}

// The kinds of each field: "i[ff]" gives "i" and "[ff]".
std::vector<std::string_view> split_fields(std::string_view kinds) {
  std::vector<std::string_view> fields;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < kinds.size(); ++at) {
    depth += int{kinds[at] == '['} - int{kinds[at] == ']'};
    if (depth < 0) break;
    if (depth == 0) {
      fields.push_back(kinds.substr(start, at + 1 - start));
      start = at + 1;
    }
  }
  if (depth != 0) refuse("its kinds have unbalanced brackets");
  return fields;
}

std::string format_word(const std::string& field, char kind, std::uint64_t word,
                        std::span<const Slot> slots) {
  const auto as = [&](const auto& value) { return fmt::format(fmt::runtime(field), value); };
  switch (kind) {
    case 'i':
      return as(static_cast<std::int64_t>(word));
    case 'u':
      return as(word);
    case 'f':
      return as(std::bit_cast<float>(static_cast<std::uint32_t>(word)));
    case 'd':
      return as(std::bit_cast<double>(word));
    case 'b':
      return as(word != 0);
    case 'v':
      return as(word < slots.size() ? "'" + slots[word].path + "'" : std::string("a view"));
    default:
      refuse(fmt::format("'{}' is not a kind of value", kind));
  }
}

// Formats one value or list. A list applies the field's specification to each of its numbers.
std::string format_field(std::string_view specification, std::string_view kinds,
                         std::span<const std::uint64_t>& words, std::span<const Slot> slots) {
  if (!specification.empty() && specification.front() != ':') {
    refuse("fields cannot be numbered or named");
  }
  const std::string field = fmt::format("{{{}}}", specification);
  std::string text;
  for (const char kind : kinds) {
    if (kind != ']' && !text.empty() && text.back() != '[') text += ", ";
    if (is_bracket(kind)) {
      text += kind;
    } else {
      text += format_word(field, kind, words.front(), slots);
      words = words.subspan(1);
    }
  }
  return text;
}

// A width or precision of many digits would make one line take gigabytes.
bool has_long_number(std::string_view specification) {
  const auto is_digit = [](char c, bool) { return c >= '0' && c <= '9'; };
  return !std::ranges::search_n(specification, 4, true, is_digit).empty();
}

}  // namespace

std::size_t Site::word_count() const {
  return kinds.size() - static_cast<std::size_t>(std::ranges::count_if(kinds, is_bracket));
}

std::string format_site(const Site& site, std::span<const std::uint64_t> words,
                        std::span<const Slot> slots) {
  if (words.size() < site.word_count()) refuse("it has too few words");
  const std::vector<std::string_view> fields = split_fields(site.kinds);
  const std::string_view format = site.format;
  std::string text;
  std::size_t used = 0;
  for (std::size_t at = 0; at < format.size(); ++at) {
    const char c = format[at];
    if (c != '{' && c != '}') {
      text += c;
    } else if (at + 1 < format.size() && format[at + 1] == c) {
      text += format[++at];
    } else {
      const std::size_t close = format.find('}', at);
      if (c == '}' || close == std::string_view::npos) refuse("it has an unmatched brace");
      if (used == fields.size()) refuse("it has more {} fields than values");
      const std::string_view specification = format.substr(at + 1, close - at - 1);
      if (has_long_number(specification)) refuse("a width or precision has over three digits");
      try {
        text += format_field(specification, fields[used++], words, slots);
      } catch (const fmt::format_error& error) {
        refuse(error.what());
      }
      at = close;
    }
  }
  if (used != fields.size()) refuse("it has fewer {} fields than values");
  return text;
}

}  // namespace kiln

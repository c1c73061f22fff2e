#include "core/modules/kernel_names.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "platform/fail.hpp"

namespace kiln {
namespace {

using Tokens = std::span<const std::string_view>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Bytes past ASCII belong to names in UTF-8.
bool is_word_part(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const auto word = std::ranges::find_if_not(text, is_word_part) - text.begin();
    const std::size_t length = word > 0 ? word : text.starts_with("::") ? 2 : 1;
    if (text.front() != ' ' && text.front() != '\t') tokens.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return tokens;
}

bool is_integer_keyword(std::string_view word) {
  return word == "signed" || word == "unsigned" || word == "char" || word == "short" ||
         word == "int" || word == "long";
}

std::string integer_type(Tokens words) {
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  const int bits = has("char") ? 8 : has("short") ? 16 : has("long") ? 64 : 32;
  return fmt::format("{}int{}_t", has("unsigned") ? "u" : "", bits);
}

std::string_view template_word(std::string_view word) {
  if (is_digit(word.front())) return word.substr(0, word.find_last_not_of("uUlL") + 1);
  // The second group is how signatures and DataType spell types.
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 15> kAliases{{
      {"size_t", "uint64_t"},
      {"uintptr_t", "uint64_t"},
      {"ssize_t", "int64_t"},
      {"ptrdiff_t", "int64_t"},
      {"intptr_t", "int64_t"},

      {"int8", "int8_t"},
      {"int16", "int16_t"},
      {"int32", "int32_t"},
      {"int64", "int64_t"},
      {"uint8", "uint8_t"},
      {"uint16", "uint16_t"},
      {"uint32", "uint32_t"},
      {"uint64", "uint64_t"},
      {"float32", "float"},
      {"float64", "double"},
  }};
  for (const auto& [alias, meaning] : kAliases) {
    if (word == alias) return meaning;
  }
  return word;
}

// A template's argument list that has not yet ended.
struct OpenList {
  std::string_view name;  // Empty for a kernel, and for a type in a namespace of the user's.
  int arguments = 1;
};

// What Kiln's own templates imply where `text` ends such a list early.
std::string default_arguments(const OpenList& list, std::string_view text) {
  if (list.name == "View" && list.arguments == 1) return ",1";
  if (list.name != "Mat" || list.arguments != 2) return "";
  const std::string_view rows = text.substr(text.find_last_not_of("0123456789"));
  return std::string(rows.starts_with(',') ? rows : "");
}

}  // namespace

std::string normalize_kernel_name(std::string_view name) {
  const std::vector<std::string_view> all = tokenize(name);
  std::string result;
  std::vector<OpenList> open;
  std::string_view type_name;
  for (Tokens rest = all; !rest.empty();) {
    const std::string_view token = rest.front();
    const bool starts_name = result.empty() || result.back() == '<' || result.back() == ',';
    const bool in_template = !open.empty();
    if (token == "<") {
      open.push_back({type_name});
    } else if (in_template && token == ",") {
      ++open.back().arguments;
    } else if (in_template && token == ">") {
      result += default_arguments(open.back(), result);
      open.pop_back();
    }
    type_name = in_template && !result.ends_with("::") ? token : "";
    std::size_t used = 1;
    if ((token == "std" || token == "kiln") && rest.size() > 1 && rest[1] == "::" &&
        !result.ends_with("::")) {
      used = 2;
    } else if (in_template && is_integer_keyword(token)) {
      used = std::ranges::find_if_not(rest, is_integer_keyword) - rest.begin();
      result += integer_type(rest.first(used));
    } else if (token != "::" || !starts_name) {
      result += in_template ? template_word(token) : token;
    }
    rest = rest.subspan(used);
  }
  return result;
}

std::size_t find_kernel(std::span<const KernelInfo> kernels, std::string_view name,
                        std::string_view module_name) {
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (kernels[index].signature.name == name) return index;
  }
  const std::string wanted = normalize_kernel_name(name);
  std::string names;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const std::string& candidate = kernels[index].signature.name;
    if (normalize_kernel_name(candidate) == wanted) return index;
    names += (index == 0 ? "" : ", ") + candidate;
  }
  fail(ErrorCode::not_found, "'{}' has no kernel '{}'; it has {}{}", module_name, name,
       kernels.empty() ? "none" : names,
       kernels.empty() || wanted.ends_with('>')
           ? ". A template is a kernel only where the source instantiates it"
           : "");
}

}  // namespace kiln

#include "tools/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>

#include "tools/refuse.hpp"

namespace kiln::cli {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool accept(std::string_view token) {
    if (at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) lacks(fmt::format("'{}'", token));
  }

  // Calls `read_item` for each item of a list that may end in a comma.
  template <class ReadItem>
  void list(std::string_view open, std::string_view close, const ReadItem& read_item) {
    expect(open);
    while (!accept(close)) {
      read_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view quoted() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) lacks("a quoted word");
    const std::string_view word = rest_.substr(0, end);
    if (!std::ranges::all_of(word, [](char c) { return c >= ' ' && c <= '~'; })) lacks("ASCII");
    rest_.remove_prefix(end + 1);
    return word;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) lacks("True or False");
    return false;
  }

  std::int64_t extent() {
    if (at_end()) lacks("an extent");
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{} || value < 0) lacks("an extent from 0 to 2^63 - 1");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");  // Python 2 wrote it.
    return value;
  }

 private:
  [[noreturn]] static void lacks(std::string_view what) {
    refuse(ErrorCode::invalid_file, "its header is damaged: expected {}", what);
  }

  std::string_view rest_;
};

std::string_view unsupported_kind(char code) {
  switch (code) {
    case 'c':
      return "complex numbers; save a last axis of two floats";
    case 'O':
      return "Python objects";
    case 'S':
    case 'U':
      return "strings";
    case 'M':
    case 'm':
      return "dates or times; save them as int64";
    default:
      return "a type that kernels do not have";
  }
}

void parse_type(std::string_view description, NpyHeader& header) {
  std::string_view rest = description;
  const bool ordered = rest.starts_with('<') || rest.starts_with('>');
  header.big_endian = ordered ? rest.front() == '>' : std::endian::native == std::endian::big;
  if (ordered || rest.starts_with('|') || rest.starts_with('=')) rest.remove_prefix(1);
  const char code = rest.empty() ? '\0' : rest.front();
  rest.remove_prefix(rest.empty() ? 0 : 1);

  std::uint32_t size = 0;
  if (std::from_chars(rest.data(), rest.data() + rest.size(), size).ptr !=
      rest.data() + rest.size()) {
    size = 0;
  }
  const bool machine_word = std::has_single_bit(size) && size <= 8;
  if (code == 'V' && size > 0) {
    header.dtype = {TypeKind::structure, size, 1, 0};
  } else if (code == 'b' && size == 1) {
    header.dtype = DataType::scalar(TypeKind::boolean, size);
  } else if (code == 'i' && machine_word) {
    header.dtype = DataType::scalar(TypeKind::signed_int, size);
  } else if (code == 'u' && machine_word) {
    header.dtype = DataType::scalar(TypeKind::unsigned_int, size);
  } else if (code == 'f' && machine_word && size > 1) {
    header.dtype = DataType::scalar(TypeKind::floating, size);
  } else {
    refuse(ErrorCode::invalid_file, "its dtype '{}' holds {}", description.substr(0, 32),
           unsupported_kind(code));
  }
}

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
  NpyHeader header;
  Scanner scanner(text);
  std::set<std::string_view> keys;
  scanner.list("{", "}", [&] {
    const std::string_view key = scanner.quoted();
    if (!keys.insert(key).second) refuse(ErrorCode::invalid_file, "its header repeats '{}'", key);
    scanner.expect(":");
    if (key == "descr") {
      if (scanner.accept("[")) {
        refuse(ErrorCode::invalid_file,
               "it is a structured array; if its layout is the kernel's struct, save "
               "a.view(f'V{{a.itemsize}}')");
      }
      parse_type(scanner.quoted(), header);
    } else if (key == "fortran_order") {
      header.fortran_order = scanner.boolean();
    } else if (key == "shape") {
      scanner.list("(", ")", [&] { header.shape.push_back(scanner.extent()); });
    } else {
      refuse(ErrorCode::invalid_file, "its header has the unknown key '{}'", key.substr(0, 32));
    }
  });
  if (keys.size() != 3 || !scanner.at_end()) {
    refuse(ErrorCode::invalid_file, "its header is not just 'descr', 'fortran_order' and 'shape'");
  }
  return header;
}

}  // namespace kiln::cli

#include "compiler/frontend/ir_signature.hpp"

#include <cctype>
#include <charconv>
#include <kiln/kernel/abi.hpp>

#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Signature signature() {
    Signature parsed;
    bool more = !peek().empty() && peek() != "-";
    if (accept("Index")) {
      expect("<");
      parsed.index_rank = number(1, device_abi::kMaxRank);
      expect(">");
      if (is_word(peek())) take();
      more = accept(",");
    }
    for (; more; more = accept(",")) parsed.parameters.push_back(parameter());
    if (parsed.index_rank == 0 && accept("-")) {
      expect(">");
      parsed.result = ElementType{scalar(), {}};
    }
    if (!peek().empty()) expected("the end");
    return parsed;
  }

 private:
  static bool is_word(std::string_view token) {
    return !token.empty() &&
           (std::isalnum(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_');
  }

  std::string_view peek() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    std::size_t length = 0;
    while (is_word(rest_.substr(length))) ++length;
    return rest_.substr(0, std::max<std::size_t>(length, 1));
  }

  std::string_view take() {
    const std::string_view token = peek();
    rest_.remove_prefix(token.size());
    return token;
  }

  bool accept(std::string_view token) { return peek() == token && !take().empty(); }

  [[noreturn]] void expected(std::string_view what) const {
    fail(ErrorCode::invalid_argument, "expected {} at \"{}\"", what, rest_);
  }

  void expect(std::string_view token) {
    if (!accept(token)) expected(fmt::format("'{}'", token));
  }

  int number(int least, int most) {
    const std::string_view token = peek();
    int value = -1;
    if (std::from_chars(token.begin(), token.end(), value).ptr != token.end() || value < least ||
        value > most) {
      expected(fmt::format("a number from {} to {}", least, most));
    }
    take();
    return value;
  }

  DataType scalar() {
    if (peek() == "float16") expected("a type that kernels compute in");
    return DataType::parse(take());
  }

  ElementType element() {
    constexpr int kLongest = 1024;
    const bool is_matrix = accept("Mat");
    if (!is_matrix && !accept("Vec")) return {scalar(), {}};
    expect("<");
    ElementType type{scalar(), {}};
    for (int axis = 0; axis < (is_matrix ? 2 : 1); ++axis) {
      expect(",");
      type.shape.push_back(number(1, kLongest));
    }
    expect(">");
    return type;
  }

  ParameterKind kind() {
    if (accept("View")) return ParameterKind::view;
    if (accept("Const")) return ParameterKind::constant;
    if (accept("Sum")) return ParameterKind::sum;
    if (accept("Min")) return ParameterKind::min;
    if (accept("Max")) return ParameterKind::max;
    return ParameterKind::value;
  }

  Parameter parameter() {
    Parameter parsed{.kind = kind()};
    if (parsed.kind != ParameterKind::value) expect("<");
    if (parsed.kind == ParameterKind::value) {
      parsed.element = element();
    } else if (parsed.kind == ParameterKind::constant) {
      parsed.element = {scalar(), {}};
    } else if (parsed.kind == ParameterKind::view) {
      parsed.writable = !accept("const");
      parsed.element = element();
      parsed.rank = accept(",") ? number(0, device_abi::kMaxRank) : 1;
    } else {
      parsed.writable = true;
      parsed.element = element();
      if (parsed.element.scalar.kind == TypeKind::boolean) expected("a reduction of numbers");
    }
    if (parsed.kind != ParameterKind::value) expect(">");
    if (!is_word(peek())) expected("a parameter's name");
    parsed.name = take();
    return parsed;
  }

  std::string_view rest_;
};

}  // namespace

Signature parse_ir_signature(std::string_view text) { return Parser(text).signature(); }

}  // namespace kiln::compiler

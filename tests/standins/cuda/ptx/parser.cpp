// The top level of a module: its header, its variables and the heads of its functions.
#include <fmt/core.h>

#include <cstdio>
#include <cstring>

#include "tests/standins/cuda/ptx/builder.hpp"

namespace standin::ptx {
namespace {

Dimensions read_dimensions(Cursor& cursor) {
  Dimensions dimensions{1, 1, 1};
  for (std::uint32_t& size : dimensions) {
    size = cursor.number();
    if (!cursor.take(",")) break;
  }
  return dimensions;
}

std::vector<Variable> read_parameters(Cursor& cursor) {
  std::vector<Variable> parameters;
  if (!cursor.take("(")) return parameters;
  while (!cursor.take(")")) {
    if (!parameters.empty()) cursor.expect(",");
    if (cursor.peek() != ".param") reject(cursor.line(), "expected a .param");
    parameters.push_back(read_variable(cursor));
  }
  return parameters;
}

class Parser {
 public:
  explicit Parser(const Token* tokens) : cursor_(tokens) {}

  Module run() {
    read_header();
    while (!cursor_.at_end()) read_declaration();
    // A kernel can call a function that is defined after it.
    for (const Function& entry : entries_) {
      Builder(declarations_, module_.kernels.find(entry.name)->second).build(entry);
    }
    return std::move(module_);
  }

 private:
  void read_header() {
    cursor_.expect(".version");
    const std::string_view version = cursor_.next();
    if (version.size() != 3 || version[1] != '.') reject(cursor_.line(), "a malformed version");
    module_.version = (version[0] - '0') * 10 + (version[2] - '0');
    cursor_.expect(".target");
    module_.target = cursor_.next();
    if (!module_.target.starts_with("sm_") || !is_number(module_.target.substr(3))) {
      reject(cursor_.line(), "a malformed target");
    }
    declarations_.capability = module_.capability = std::stoi(module_.target.substr(3));
    if (cursor_.take(",")) cursor_.expect("debug");
    cursor_.expect(".address_size");
    cursor_.expect("64");
  }

  void read_declaration() {
    if (cursor_.peek() == ".visible" || cursor_.peek() == ".weak") cursor_.next();
    const std::string_view word = cursor_.peek();
    if (cursor_.take(".entry")) {
      read_entry();
    } else if (cursor_.take(".func")) {
      read_function();
    } else if (cursor_.take(".section")) {
      if (!cursor_.next().starts_with(".debug_")) reject(cursor_.line(), "an unknown section");
      cursor_.skip_block();
    } else if (word == ".global" || word == ".const" || word == ".shared") {
      read_module_variable();
    } else {
      reject(cursor_.line(), fmt::format("unknown directive '{}'", word));
    }
  }

  void read_entry() {
    Function entry{.name = cursor_.next()};
    entry.parameters = read_parameters(cursor_);
    const auto [place, fresh] = module_.kernels.try_emplace(std::string(entry.name));
    if (!fresh) reject(cursor_.line(), fmt::format("'{}' is defined twice", entry.name));
    Kernel& kernel = place->second;
    kernel.name = entry.name;
    while (cursor_.peek() != "{") {
      const std::string_view directive = cursor_.next();
      if (directive == ".maxntid" || directive == ".reqntid") {
        const Dimensions block = read_dimensions(cursor_);
        kernel.max_threads = std::uint64_t{block[0]} * block[1] * block[2];
        if (directive == ".reqntid") kernel.required_block = block;
      } else if (directive == ".minnctapersm" || directive == ".maxnreg") {
        cursor_.number();
      } else {
        reject(cursor_.line(), fmt::format("unknown directive '{}'", directive));
      }
    }
    entry.body = cursor_;
    cursor_.skip_block();
    entries_.push_back(std::move(entry));
  }

  void read_function() {
    Function function{.results = read_parameters(cursor_)};
    function.name = cursor_.next();
    function.parameters = read_parameters(cursor_);
    cursor_.take(".noreturn");
    if (cursor_.take(";")) return;
    function.body = cursor_;
    cursor_.skip_block();
    declarations_.functions[function.name] = function;
  }

  void read_module_variable() {
    Variable variable = read_variable(cursor_);
    if (variable.space != Space::shared) {  // Each kernel places the shared ones that it uses.
      auto& data = variable.space == Space::global ? module_.globals : module_.constants;
      std::uint64_t used = data.size();
      place(variable, variable.space, used);
      data.resize(used);
      if (cursor_.take("=")) read_values(variable, data.data() + used - variable.bytes);
    }
    cursor_.expect(";");
    declarations_.variables[variable.name] = variable;
  }

  void read_values(const Variable& variable, std::byte* data) {
    const bool list = cursor_.take("{");
    std::uint64_t offset = 0;
    do {
      if (offset == variable.bytes) reject(cursor_.line(), "too many initial values");
      const std::uint64_t value = is_number(cursor_.peek()) ? cursor_.number() : read_address();
      std::memcpy(data + offset, &value, variable.type.bytes());
      offset += variable.type.bytes();
    } while (list && cursor_.take(","));
    if (list) cursor_.expect("}");
  }

  std::uint64_t read_address() {
    const bool generic = cursor_.take("generic");
    if (generic) cursor_.expect("(");
    const auto found = declarations_.variables.find(cursor_.next());
    if (found == declarations_.variables.end() || found->second.space == Space::shared) {
      reject(cursor_.line(), "the initial value is not the address of an earlier variable");
    }
    if (generic) cursor_.expect(")");
    const bool windowed = generic && found->second.space != Space::global;
    return found->second.address + (windowed ? kGenericWindow : 0) +
           (cursor_.take("+") ? cursor_.number() : 0);
  }

  Cursor cursor_;
  Module module_;
  Declarations declarations_;
  std::vector<Function> entries_;
};

}  // namespace

Module parse(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  return Parser(tokens.data()).run();
}

}  // namespace standin::ptx

// The variables and functions that PTX text declares.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "tests/standins/cuda/ptx/program.hpp"
#include "tests/standins/cuda/ptx/tokens.hpp"

namespace standin::ptx {

/// From "f32", with no dot.
std::optional<Type> type_named(std::string_view name);
/// From "shared", with no dot.
std::optional<Space> space_named(std::string_view name);

struct Variable {
  std::string_view name;
  Space space = Space::generic;
  Type type;
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  std::uint64_t address = 0;  ///< In its space. 0 until it has a place.
};

/// Reads from the space to the end of any array size: ".shared .align 4 .b8 tile[64]".
Variable read_variable(Cursor& cursor);
/// Gives it the next address in `space`, of which `used` bytes are taken. The address has the
/// alignment that was asked for and no more.
void place(Variable& variable, Space space, std::uint64_t& used);

struct Function {
  std::string_view name;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  Cursor body{nullptr};  ///< At its "{".
};

/// What the top level of a module declares.
struct Declarations {
  int capability = 0;
  std::map<std::string_view, Variable> variables;
  std::map<std::string_view, Function> functions;
};

}  // namespace standin::ptx

#include "tests/standins/cuda/ptx/declarations.hpp"

#include <fmt/core.h>

#include <bit>

namespace standin::ptx {

std::optional<Type> type_named(std::string_view name) {
  if (name == "pred") return Type{'p', 1};
  if (name.empty() || std::string_view("busf").find(name[0]) == std::string_view::npos) return {};
  const std::string_view bits = name.substr(1);
  if (bits == "32") return Type{name[0], 32};
  if (bits == "64") return Type{name[0], 64};
  if (name[0] == 'f') return {};
  if (bits == "8") return Type{name[0], 8};
  if (bits == "16") return Type{name[0], 16};
  return {};
}

std::optional<Space> space_named(std::string_view name) {
  if (name == "global") return Space::global;
  if (name == "param") return Space::param;
  if (name == "local") return Space::local;
  if (name == "shared") return Space::shared;
  if (name == "const") return Space::constant;
  return {};
}

Variable read_variable(Cursor& cursor) {
  const int line = cursor.line();
  Variable variable;
  const auto space = space_named(cursor.next().substr(1));
  if (!space) reject(line, "expected a state space");
  variable.space = *space;
  const std::uint64_t alignment = cursor.take(".align") ? cursor.number() : 0;
  const std::string_view type_name = cursor.next();
  const auto type = type_named(type_name.substr(1));
  if (!type || type->kind == 'p') reject(line, fmt::format("unknown type '{}'", type_name));
  variable.type = *type;
  variable.bytes = type->bytes();
  variable.alignment = alignment != 0 ? alignment : variable.bytes;
  if (!std::has_single_bit(variable.alignment)) reject(line, "the alignment is no power of two");
  if (cursor.take(".ptr")) {  // Hints about what a pointer points to.
    if (space_named(cursor.peek().substr(1))) cursor.next();
    if (cursor.take(".align")) cursor.number();
  }
  variable.name = cursor.next();
  while (cursor.take("[")) {
    variable.bytes *= cursor.number();
    cursor.expect("]");
  }
  if (variable.bytes >= kSpaceBytes) reject(line, "the variable is too large for the stand-in");
  return variable;
}

void place(Variable& variable, Space space, std::uint64_t& used) {
  const std::uint64_t units = (used + variable.alignment - 1) / variable.alignment;
  // Parameters have a layout that the caller relies on.
  const std::uint64_t offset = (space == Space::param ? units : units | 1) * variable.alignment;
  variable.address = base_of(space) + offset;
  used = offset + variable.bytes;
}

}  // namespace standin::ptx

#include <kiln/data_type.hpp>

#include "platform/fail.hpp"

namespace kiln {

DataType DataType::parse(std::string_view name) {
  if (name == "bool") return scalar(TypeKind::boolean, 1);
  for (const TypeKind kind : {TypeKind::signed_int, TypeKind::unsigned_int, TypeKind::floating}) {
    for (std::uint32_t size = kind == TypeKind::floating ? 2 : 1; size <= 8; size *= 2) {
      if (scalar(kind, size).to_string() == name) return scalar(kind, size);
    }
  }
  fail(ErrorCode::invalid_argument,
       "'{}' is not a data type; use bool, int8 to int64, uint8 to uint64, or float16 to float64",
       name);
}

std::string DataType::to_string() const {
  switch (kind) {
    case TypeKind::signed_int:
      return fmt::format("int{}", size * 8);
    case TypeKind::unsigned_int:
      return fmt::format("uint{}", size * 8);
    case TypeKind::floating:
      return fmt::format("float{}", size * 8);
    case TypeKind::boolean:
      return "bool";
    case TypeKind::structure:
      break;
  }
  return fmt::format("struct of {} bytes", size);
}

std::string ElementType::to_string() const {
  if (shape.rank() == 0) return scalar.to_string();
  if (shape.rank() == 1) return fmt::format("Vec<{}, {}>", scalar.to_string(), shape[0]);
  if (shape.rank() == 2) {
    return fmt::format("Mat<{}, {}, {}>", scalar.to_string(), shape[0], shape[1]);
  }
  return scalar.to_string() + shape.to_string();
}

}  // namespace kiln

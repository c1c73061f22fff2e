#include <bit>
#include <charconv>
#include <kiln/data_type.hpp>

#include "platform/fail.hpp"

namespace kiln {
namespace {

constexpr std::string_view kStruct = "struct";
constexpr std::uint32_t kMostLanes = 32767;

// Takes `separator` and a number from the front of `text`. 0 if they are not there.
std::uint32_t take_number(std::string_view& text, char separator) {
  std::uint32_t number = 0;
  if (!text.starts_with(separator)) return 0;
  const char* end = std::from_chars(text.data() + 1, text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

}  // namespace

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

ElementType ElementType::parse(std::string_view name) {
  ElementType type;
  std::string_view rest = name;
  if (name.starts_with(kStruct)) {
    rest.remove_prefix(kStruct.size());
    type.scalar = {TypeKind::structure, take_number(rest, ':'), take_number(rest, ':')};
    const DataType& scalar = type.scalar;
    if (scalar.size == 0 || !std::has_single_bit(scalar.alignment) ||
        scalar.size % scalar.alignment != 0) {
      fail(ErrorCode::invalid_argument,
           "'{}' is not a data type; a struct is struct:SIZE:ALIGNMENT", name);
    }
  } else {
    const std::string_view scalar = name.substr(0, name.find('x'));
    type.scalar = DataType::parse(scalar);
    rest.remove_prefix(scalar.size());
  }
  while (!rest.empty()) {
    const std::uint32_t lanes = take_number(rest, 'x');
    if (lanes == 0 || lanes > kMostLanes || type.shape.rank() == 2) {
      fail(ErrorCode::invalid_argument,
           "'{}' is not a data type; lanes are 1 to {}, as in float32x4 or float32x3x3", name,
           kMostLanes);
    }
    type.shape.push_back(lanes);
  }
  return type;
}

std::string DataType::name() const { return ElementType{*this, {}}.name(); }

std::string ElementType::name() const {
  std::string text = scalar.kind == TypeKind::structure
                         ? fmt::format("{}:{}:{}", kStruct, scalar.size, scalar.alignment)
                         : scalar.to_string();
  for (const std::int64_t lanes : shape) text += fmt::format("x{}", lanes);
  return text;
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

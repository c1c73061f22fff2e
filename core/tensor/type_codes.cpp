#include "core/tensor/type_codes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

struct TypeCode {
  TypeKind kind;
  std::uint8_t code;
  std::uint8_t least_bits;
  std::uint8_t most_bits;
};
constexpr std::array kTypeCodes{
    TypeCode{TypeKind::signed_int, kDLInt, 8, 64}, TypeCode{TypeKind::unsigned_int, kDLUInt, 8, 64},
    TypeCode{TypeKind::floating, kDLFloat, 16, 64}, TypeCode{TypeKind::boolean, kDlpackBool, 8, 8}};

}  // namespace

ElementType from_type_code(const DLDataType& type) {
  const auto known = std::ranges::find(kTypeCodes, type.code, &TypeCode::code);
  if (known == kTypeCodes.end() || !std::has_single_bit(type.bits) ||
      type.bits < known->least_bits || type.bits > known->most_bits || type.lanes == 0) {
    fail(ErrorCode::unsupported,
         "a tensor cannot hold DLPack's type code {} of {} bits and {} lanes", type.code, type.bits,
         type.lanes);
  }
  return {DataType::scalar(known->kind, type.bits / 8U),
          type.lanes == 1 ? Shape{} : Shape{type.lanes}};
}

std::optional<DLDataType> to_type_code(const ElementType& type) {
  const auto known = std::ranges::find(kTypeCodes, type.scalar.kind, &TypeCode::kind);
  const std::int64_t lanes = type.shape.count();
  if (known == kTypeCodes.end() || type.shape.rank() > 1 ||
      lanes > std::numeric_limits<std::uint16_t>::max()) {
    return std::nullopt;
  }
  return DLDataType{known->code, static_cast<std::uint8_t>(type.scalar.size * 8),
                    static_cast<std::uint16_t>(lanes)};
}

}  // namespace kiln::detail

#include "tools/values.hpp"

#include <cmath>
#include <cstring>
#include <span>
#include <utility>

#include "image/value_text.hpp"
#include "tools/refuse.hpp"

namespace kiln::cli {
namespace {

Array array_of(const ElementType& type, std::vector<std::byte> bytes) {
  if (bytes.empty()) {
    refuse(ErrorCode::invalid_argument, "a {} must come from a .npy file", type.to_string());
  }
  return {type.scalar, type.shape, std::move(bytes)};
}

double half_to_double(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1f;
  const int fraction = bits & 0x3ff;
  double magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25);
  if (exponent == 0x1f) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::string format_scalar(std::span<const std::byte> bytes, const DataType& type) {
  const auto load = [&](auto value) {
    std::memcpy(&value, bytes.data(), sizeof(value));
    return value;
  };
  std::string text;
  if (value_text::with_type(type, [&](auto zero) { text = fmt::format("{}", load(zero)); }))
    return text;
  if (type.kind == TypeKind::floating) {
    return fmt::format("{}", half_to_double(load(std::uint16_t{})));
  }
  for (const std::byte byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned>(byte));
  return text;
}

void format_axis(const Array& array, int axis, std::size_t& offset, std::string& text) {
  if (axis == array.shape.rank()) {
    text += format_scalar(std::span(array.bytes).subspan(offset, array.dtype.size), array.dtype);
    offset += array.dtype.size;
    return;
  }
  text += '[';
  for (std::int64_t index = 0; index < array.shape[axis]; ++index) {
    if (index > 0) text += ", ";
    format_axis(array, axis + 1, offset, text);
  }
  text += ']';
}

}  // namespace

Array parse_value(std::string_view text, const ElementType& type) {
  return array_of(type, value_text::parse_value(text, type));
}

Array identity_of(ParameterKind reduction, const ElementType& type) {
  return array_of(type, value_text::identity_of(reduction, type));
}

std::string format_array(const Array& array) {
  if (array.bytes.empty()) return "[]";
  std::string text;
  std::size_t offset = 0;
  format_axis(array, 0, offset, text);
  return text;
}

Shape parse_shape(std::string_view text) { return value_text::parse_shape(text); }

Range parse_range(std::string_view text) {
  const auto [begin, end] = value_text::parse_range(text);
  return {begin, end};
}

}  // namespace kiln::cli

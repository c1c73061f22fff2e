#include "core/launch/conversion.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <kiln/sparse_field.hpp>
#include <kiln/tensor.hpp>
#include <limits>
#include <optional>
#include <utility>

namespace kiln::detail {
namespace {

using Kind = Argument::Kind;

template <class T>
bool store(T value, std::byte* out) {
  std::memcpy(out, &value, sizeof value);
  return true;
}

template <class T>
T load(const void* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

bool store_half(double value, std::byte* out) {
  constexpr unsigned kSign = 0x8000;
  constexpr unsigned kInfinity = 0x7C00;
  constexpr unsigned kNan = 0x7E00;
  const double magnitude = std::fabs(value);
  unsigned bits = std::isnan(value) ? kNan : kInfinity;
  if (std::isfinite(value)) {
    // A significand that rounds up to 2048 carries into the exponent's field, as it should.
    const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
    bits = (static_cast<unsigned>(exponent + 14) << 10U) +
           static_cast<unsigned>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
    if (bits >= kInfinity) return false;
  }
  return store(static_cast<std::uint16_t>(bits | (std::signbit(value) ? kSign : 0)), out);
}

template <class From>
bool store_float(From value, std::uint32_t size, std::byte* out) {
  if (size == sizeof(double)) return store(static_cast<double>(value), out);
  if (size != sizeof(float)) return store_half(static_cast<double>(value), out);
  const auto narrow = static_cast<float>(value);
  return (!std::isinf(narrow) || std::isinf(value)) && store(narrow, out);
}

template <class Signed, class From>
bool store_sized(From value, bool is_signed, std::byte* out) {
  using Unsigned = std::make_unsigned_t<Signed>;
  const bool fits = is_signed ? std::in_range<Signed>(value) : std::in_range<Unsigned>(value);
  return fits && store(static_cast<Unsigned>(value), out);
}

template <class From>
bool store_integer(From value, const DataType& type, std::byte* out) {
  if (type.kind == TypeKind::floating) return store_float(value, type.size, out);
  if (type.kind == TypeKind::boolean) return (value == 0 || value == 1) && store(value == 1, out);
  if (type.kind == TypeKind::structure) return false;
  const bool is_signed = type.kind == TypeKind::signed_int;
  if (type.size == 4) return store_sized<std::int32_t>(value, is_signed, out);
  if (type.size == 8) return store_sized<std::int64_t>(value, is_signed, out);
  if (type.size == 2) return store_sized<std::int16_t>(value, is_signed, out);
  return store_sized<std::int8_t>(value, is_signed, out);
}

template <class Signed>
Argument load_integer(const void* bytes, bool is_signed) {
  if (is_signed) return load<Signed>(bytes);
  return load<std::make_unsigned_t<Signed>>(bytes);
}

// A number given as bytes converts like one given by value.
std::optional<Argument> as_number(const void* bytes, const ElementType& type) {
  const DataType& scalar = type.scalar;
  if (type.shape.rank() != 0 || scalar.kind == TypeKind::structure) return std::nullopt;
  if (scalar.kind == TypeKind::boolean) return load<std::uint8_t>(bytes) != 0;
  if (scalar.kind == TypeKind::floating) {
    if (scalar.size == sizeof(float)) return load<float>(bytes);
    if (scalar.size == sizeof(double)) return load<double>(bytes);
    return std::nullopt;
  }
  const bool is_signed = scalar.kind == TypeKind::signed_int;
  if (scalar.size == 1) return load_integer<std::int8_t>(bytes, is_signed);
  if (scalar.size == 2) return load_integer<std::int16_t>(bytes, is_signed);
  if (scalar.size == 4) return load_integer<std::int32_t>(bytes, is_signed);
  if (scalar.size == 8) return load_integer<std::int64_t>(bytes, is_signed);
  return std::nullopt;
}

bool convert_number(const Argument& argument, const ElementType& type, std::byte* out) {
  if (type.shape.rank() != 0) return false;
  switch (argument.kind()) {
    case Kind::signed_int:
      return store_integer(argument.signed_int(), type.scalar, out);
    case Kind::unsigned_int:
      return store_integer(argument.unsigned_int(), type.scalar, out);
    case Kind::floating:
      return type.scalar.kind == TypeKind::floating &&
             store_float(argument.floating(), type.scalar.size, out);
    case Kind::boolean:
      return type.scalar.kind == TypeKind::boolean && store(argument.boolean(), out);
    default:
      return false;
  }
}

}  // namespace

bool convert_value(const Argument& argument, const ElementType& type, std::byte* out) {
  if (argument.kind() != Kind::bytes) return convert_number(argument, type, out);
  const ElementType& given = argument.bytes_type();
  if (given.scalar.matches(type.scalar) && given.shape == type.shape) {
    std::memcpy(out, argument.bytes(), type.size());
    return true;
  }
  const std::optional<Argument> number = as_number(argument.bytes(), given);
  return number && convert_number(*number, type, out);
}

std::string describe(const Argument& argument) {
  switch (argument.kind()) {
    case Kind::signed_int:
      return fmt::format("the integer {}", argument.signed_int());
    case Kind::unsigned_int:
      return fmt::format("the integer {}", argument.unsigned_int());
    case Kind::floating:
      return fmt::format("the floating-point number {}", argument.floating());
    case Kind::boolean:
      return fmt::format("the bool {}", argument.boolean());
    case Kind::bytes:
      return fmt::format("a value of type {}", argument.bytes_type().to_string());
    case Kind::pack:
      return fmt::format("a pack of {}", argument.members().size());
    case Kind::field:
      if (!argument.field()) return "an empty SparseField handle";
      return fmt::format("a field of {}{}", argument.field().element_type().to_string(),
                         argument.field().layout().extents().to_string());
    case Kind::tensor:
      break;
  }
  const Tensor& tensor = argument.tensor();
  if (!tensor) return "an empty Tensor handle";
  return fmt::format("a {}tensor of {}{}", tensor.is_read_only() ? "read-only " : "",
                     tensor.dtype().to_string(), tensor.shape().to_string());
}

std::string struct_difference(const DataType& expected, const DataType& given) {
  if (expected.kind != TypeKind::structure || given.kind != TypeKind::structure ||
      expected.size != given.size || expected.matches(given)) {
    return "";
  }
  if (expected.alignment != given.alignment) {
    return fmt::format(", aligned to {} bytes and not {}", given.alignment, expected.alignment);
  }
  return ", whose members differ in type or order";
}

}  // namespace kiln::detail

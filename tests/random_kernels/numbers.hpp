// Numbers whose type is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <kiln/data_type.hpp>
#include <string>

#include "tests/random_kernels/dice.hpp"
#include "tests/random_kernels/random_kernel.hpp"

namespace kiln::random_kernels {

inline constexpr DataType kInt8 = DataType::scalar(TypeKind::signed_int, 1);
inline constexpr DataType kInt16 = DataType::scalar(TypeKind::signed_int, 2);
inline constexpr DataType kInt32 = DataType::scalar(TypeKind::signed_int, 4);
inline constexpr DataType kInt64 = DataType::scalar(TypeKind::signed_int, 8);
inline constexpr DataType kUint8 = DataType::scalar(TypeKind::unsigned_int, 1);
inline constexpr DataType kUint16 = DataType::scalar(TypeKind::unsigned_int, 2);
inline constexpr DataType kUint32 = DataType::scalar(TypeKind::unsigned_int, 4);
inline constexpr DataType kUint64 = DataType::scalar(TypeKind::unsigned_int, 8);
inline constexpr DataType kFloat = DataType::scalar(TypeKind::floating, 4);
inline constexpr DataType kDouble = DataType::scalar(TypeKind::floating, 8);

constexpr bool is_float(DataType type) { return type.kind == TypeKind::floating; }
constexpr bool is_signed(DataType type) { return type.kind == TypeKind::signed_int; }

/// Calls `visitor` with the number at `bytes`, as an int64_t, a uint64_t or a double.
template <class Visitor>
auto visit(DataType type, const std::byte* bytes, Visitor visitor) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, type.size);
  if (type == kDouble) return visitor(__builtin_bit_cast(double, bits));
  if (type == kFloat) {
    return visitor(double{__builtin_bit_cast(float, static_cast<std::uint32_t>(bits))});
  }
  const unsigned spare = 64 - 8 * type.size;
  if (is_signed(type)) return visitor(static_cast<std::int64_t>(bits << spare) >> spare);
  return visitor(bits);
}

/// "int8_t" or "float".
std::string spelling(DataType type);
/// Exact, so floats are in hexadecimal.
std::string to_text(DataType type, const std::byte* bytes);

Bytes whole_number(DataType type, std::int64_t value);
/// Small, extreme and arbitrary numbers.
Bytes random_number(Dice& dice, DataType type, Floats floats);

}  // namespace kiln::random_kernels

#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/export.hpp>
#include <kiln/shape.hpp>
#include <string>
#include <string_view>

namespace kiln {

/// What the bytes of a scalar mean.
enum class TypeKind : std::uint8_t { signed_int, unsigned_int, floating, boolean, structure };

/// The type of a tensor's scalars, described by layout and never by name.
struct KILN_API DataType {
  TypeKind kind = TypeKind::floating;
  std::uint32_t size = 4;       ///< In bytes.
  std::uint32_t alignment = 4;  ///< In bytes.
  /// For a struct, a digest of its scalars in memory order; 0 where they are unknown.
  std::uint64_t members = 0;

  /// A number or a bool of `size` bytes.
  static constexpr DataType scalar(TypeKind kind, std::uint32_t size) {
    return {kind, size, size, 0};
  }

  /// Reads "bool", "int8" to "int64", "uint8" to "uint64", "float16", "float32" or "float64".
  static DataType parse(std::string_view name);

  /// The name that parse() reads. A struct has the one that ElementType::parse() does.
  std::string name() const;

  /// For messages: its name, or such as "struct of 36 bytes".
  std::string to_string() const;

  /// Whether memory of one type can be read as the other. Unknown members match any.
  constexpr bool matches(const DataType& other) const {
    return kind == other.kind && size == other.size && alignment == other.alignment &&
           (members == other.members || members == 0 || other.members == 0);
  }

  friend constexpr bool operator==(const DataType&, const DataType&) = default;
};

namespace detail {

/// The `members` of a struct whose scalars so far give `members`, after one more.
constexpr std::uint64_t add_member(std::uint64_t members, DataType scalar) {
  const std::uint64_t code = (static_cast<std::uint64_t>(scalar.kind) << 8U) | scalar.size;
  return ((members + code) * 0x9E3779B97F4A7C15ULL) ^ (members >> 29U);
}

}  // namespace detail

/// The type of one value in a kernel: a scalar or struct, or a Vec or Mat of them.
struct KILN_API ElementType {
  DataType scalar;
  Shape shape;  ///< {} for a scalar or struct, {N} for a Vec, and {rows, columns} for a Mat.

  /// In bytes.
  constexpr std::size_t size() const {
    std::size_t bytes = scalar.size;
    for (const std::int64_t extent : shape) bytes *= static_cast<std::size_t>(extent);
    return bytes;
  }

  /// Reads a DataType's name and any lanes: "float32", "float32x4", or "float32x3x3" for a Mat.
  /// "struct:36:4" is a struct of that size and alignment, whose members are unknown.
  static ElementType parse(std::string_view name);
  /// The name that parse() reads.
  std::string name() const;

  /// As a kernel spells it, such as "float32" or "Vec<float32, 3>".
  std::string to_string() const;

  friend constexpr bool operator==(const ElementType&, const ElementType&) = default;
};

}  // namespace kiln

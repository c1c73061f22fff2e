// Arithmetic on shapes and strides.
#pragma once

#include <cstdint>
#include <kiln/data_type.hpp>
#include <kiln/shape.hpp>
#include <optional>

namespace kiln::detail {

/// Device addresses from `begin` up to, but without, `end`.
struct Interval {
  std::uint64_t begin;
  std::uint64_t end;

  bool overlaps(const Interval& other) const { return begin < other.end && other.begin < end; }
};

/// The bytes of a row-major tensor. Throws for a type that cannot exist, or a size that overflows.
std::uint64_t checked_bytes(const Shape& shape, const DataType& dtype);

Shape row_major_strides(const Shape& shape);

/// Whether the axes from `first_axis` on are row-major. An empty tensor's are.
bool is_row_major(const Shape& shape, const Shape& strides, int first_axis = 0);

bool ends_with(const Shape& shape, const Shape& last_axes);

Shape without_axis(const Shape& values, int axis);

/// The strides that give the same elements, in row-major order, the shape `to`; if there are any.
std::optional<Shape> reshaped_strides(const Shape& from, const Shape& strides, const Shape& to);

}  // namespace kiln::detail

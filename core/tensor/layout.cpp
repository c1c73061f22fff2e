#include "core/tensor/layout.hpp"

#include <algorithm>
#include <bit>

#include "memory/buffer_manager.hpp"
#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

bool is_valid(const DataType& dtype) {
  if (dtype.kind == TypeKind::structure) {
    return dtype.size > 0 && std::has_single_bit(dtype.alignment) &&
           dtype.size % dtype.alignment == 0 && dtype.alignment <= BufferManager::kAlignment;
  }
  const std::uint32_t least = dtype.kind == TypeKind::floating ? 2 : 1;
  const std::uint32_t most = dtype.kind == TypeKind::boolean ? 1 : 8;
  return std::has_single_bit(dtype.size) && dtype.size >= least && dtype.size <= most &&
         dtype.alignment == dtype.size;
}

bool is_empty(const Shape& shape) { return std::ranges::find(shape, 0) != shape.end(); }

}  // namespace

std::uint64_t checked_bytes(const Shape& shape, const DataType& dtype) {
  if (!is_valid(dtype)) {
    fail(ErrorCode::invalid_argument, "a tensor cannot hold {} with size {} and alignment {}",
         dtype.to_string(), dtype.size, dtype.alignment);
  }
  const std::int64_t count = shape.count();
  // Zero extents count as one, so that an empty tensor's strides fit in bytes too.
  std::int64_t bytes = dtype.size;
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      fail(ErrorCode::invalid_argument, "a tensor of {}{} would take 2^63 bytes or more",
           dtype.to_string(), shape.to_string());
    }
  }
  return count == 0 ? 0 : static_cast<std::uint64_t>(bytes);
}

Shape row_major_strides(const Shape& shape) {
  Shape strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

bool is_row_major(const Shape& shape, const Shape& strides, int first_axis) {
  std::int64_t expected = 1;
  for (int axis = shape.rank() - 1; axis >= first_axis; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return is_empty(shape);
    expected *= shape[axis];
  }
  return true;
}

bool ends_with(const Shape& shape, const Shape& last_axes) {
  return shape.rank() >= last_axes.rank() &&
         std::equal(last_axes.begin(), last_axes.end(), shape.end() - last_axes.rank());
}

Shape without_axis(const Shape& values, int axis) {
  Shape rest;
  for (int other = 0; other < values.rank(); ++other) {
    if (other != axis) rest.push_back(values[other]);
  }
  return rest;
}

// From the last axis on, each new axis is cut from a run of evenly spaced old elements.
std::optional<Shape> reshaped_strides(const Shape& from, const Shape& strides, const Shape& to) {
  if (is_row_major(from, strides)) return row_major_strides(to);
  Shape result = to;
  int old_axis = from.rank() - 1;
  std::int64_t run = 1;  // Elements of the run that no new axis has taken yet.
  std::int64_t step = 1;
  for (int axis = to.rank() - 1; axis >= 0; --axis) {
    while (run % to[axis] != 0) {
      const std::int64_t extent = from[old_axis];
      const std::int64_t stride = strides[old_axis--];
      if (extent == 1) continue;
      if (run == 1) step = stride;
      if (stride != step * run) return std::nullopt;
      run *= extent;
    }
    result[axis] = step;
    run /= to[axis];
    if (run > 1) step *= to[axis];
  }
  return result;
}

}  // namespace kiln::detail

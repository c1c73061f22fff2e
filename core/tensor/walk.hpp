// Reduces a copy between two strided arrays to as few axes as it can have.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <kiln/shape.hpp>
#include <span>

namespace kiln::detail {

/// A visit to each pair of elements, in no particular order, as runs of adjacent bytes.
class Walk {
 public:
  struct Axis {
    std::int64_t extent = 1;
    std::int64_t to = 0;  ///< The stride in bytes, as `from` is.
    std::int64_t from = 0;
  };

  /// The shape is not empty, and strides are in elements of `element_bytes`.
  Walk(const Shape& shape, const Shape& to_strides, const Shape& from_strides,
       std::int64_t element_bytes);

  /// The outermost first.
  std::span<const Axis> axes() const { return std::span(axes_).first(rank_); }
  std::int64_t run_bytes() const { return run_bytes_; }

  /// The widest word, of 8 bytes at most, in which arrays at these addresses can be copied.
  std::int64_t word_bytes(std::uint64_t to_address, std::uint64_t from_address) const;

  /// Copies within host memory.
  void copy(std::byte* to, const std::byte* from) const;

 private:
  std::array<Axis, Shape::kMaxRank> axes_;
  std::size_t rank_ = 0;
  std::int64_t run_bytes_;
};

/// Calls `visit(to_offset, from_offset)` for each index of `axes`.
template <class Visit>
void for_each_offset(std::span<const Walk::Axis> axes, const Visit& visit) {
  std::array<std::int64_t, Shape::kMaxRank + 1> index{};
  std::int64_t to = 0;
  std::int64_t from = 0;
  for (;;) {
    visit(to, from);
    std::size_t axis = axes.size();
    for (; axis > 0 && ++index[axis - 1] == axes[axis - 1].extent; --axis) {
      index[axis - 1] = 0;
      to -= (axes[axis - 1].extent - 1) * axes[axis - 1].to;
      from -= (axes[axis - 1].extent - 1) * axes[axis - 1].from;
    }
    if (axis == 0) return;
    to += axes[axis - 1].to;
    from += axes[axis - 1].from;
  }
}

}  // namespace kiln::detail

#pragma once

#include <concepts>
#include <kiln/shape.hpp>

namespace kiln {

/// The indices that a launch visits: from begin() up to, but without, end() on each axis.
class Range {
 public:
  /// For a kernel that has no index.
  constexpr Range() = default;

  /// From zero, with one extent per axis: `{n}`, `{h, w}`.
  template <std::integral... Integer>
    requires(sizeof...(Integer) >= 1)
  constexpr Range(Integer... extents) : begin_(static_cast<Integer>(0)...), end_(extents...) {}

  /// From zero. A template only so that `Range({h, w})` is not ambiguous.
  template <std::same_as<Shape> Extents>
  constexpr Range(const Extents& extents) : begin_(extents), end_(extents) {
    for (int axis = 0; axis < extents.rank(); ++axis) begin_[axis] = 0;
  }

  /// `begin` may be negative.
  constexpr Range(const Shape& begin, const Shape& end) : begin_(begin), end_(end) {}

  constexpr int rank() const { return end_.rank(); }
  constexpr const Shape& begin() const { return begin_; }
  constexpr const Shape& end() const { return end_; }

 private:
  Shape begin_;
  Shape end_;
};

}  // namespace kiln

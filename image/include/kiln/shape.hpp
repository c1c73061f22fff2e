#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <kiln/export.hpp>
#include <span>
#include <string>

namespace kiln {

/// Up to eight 64-bit integers, one per axis: extents, strides or an index. It never allocates.
class KILN_API Shape {
 public:
  static constexpr int kMaxRank = 8;

  constexpr Shape() = default;

  /// Takes any mix of integer types, so `{n}` and `{h, w}` need no casts.
  template <std::integral... Integer>
    requires(sizeof...(Integer) >= 1 && sizeof...(Integer) <= kMaxRank)
  constexpr Shape(Integer... values)
      : values_{static_cast<std::int64_t>(values)...}, rank_(sizeof...(Integer)) {}

  /// Throws if there are more than kMaxRank values.
  explicit Shape(std::span<const std::int64_t> values);

  constexpr int rank() const { return rank_; }
  /// `axis` is not checked.
  constexpr std::int64_t operator[](int axis) const { return begin()[axis]; }
  constexpr std::int64_t& operator[](int axis) { return values_[static_cast<std::size_t>(axis)]; }
  constexpr const std::int64_t* begin() const { return values_.data(); }
  constexpr const std::int64_t* end() const { return values_.data() + rank_; }

  /// Adds a last axis. Throws past kMaxRank.
  void push_back(std::int64_t value);

  /// The product of the extents. Throws if one is negative or the product overflows.
  std::int64_t count() const;

  /// Such as "[3, 4]".
  std::string to_string() const;

  friend constexpr bool operator==(const Shape& a, const Shape& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::array<std::int64_t, kMaxRank> values_{};
  int rank_ = 0;
};

}  // namespace kiln

// An array that the items of one group share.
#pragma once

#include <cstdint>
#include <kiln/kernel/abi.hpp>
#include <kiln/kernel/check.hpp>
#include <kiln/kernel/concepts.hpp>
#include <kiln/kernel/index.hpp>
#include <kiln/kernel/view.hpp>
#include <type_traits>

namespace kiln {

/// A parameter of a kernel that has a Group, but no argument of its launch. Its contents are
/// unspecified when a group starts. Copies of it refer to the same elements.
template <class T, int... Extents>
class Shared {
  static constexpr int kRank = sizeof...(Extents);
  static_assert(kRank >= 1 && kRank <= device_abi::kMaxRank, "a Shared array has a rank of 1 to 4");
  static_assert(((Extents >= 1) && ...), "a Shared array's extents are at least 1");
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "a Shared array's elements are trivially copyable, and not const");
  static_assert(alignof(T) <= device_abi::kSharedAlignment,
                "a Shared array's elements are aligned to at most 16 bytes");

 public:
  using Element = T;

  static constexpr int rank() { return kRank; }
  /// The number of elements.
  static constexpr std::int64_t size() { return (std::int64_t{1} * ... * Extents); }
  static constexpr std::int64_t extent(int axis) {
    constexpr int kExtents[] = {Extents...};
    return kExtents[kernel_detail::checked(axis, kRank,
                                           "axis {} is outside a Shared array of rank {}")];
  }

  /// The elements are adjacent, with the last axis varying fastest.
  constexpr T* data() const { return data_; }
  constexpr View<T, kRank> view() const { return {data_, Index<kRank>(Extents...)}; }

  /// The element at an Index or a Vec of integers.
  T& operator[](const Index<kRank>& index) const {
    int axis = 0;
    std::int64_t flat = 0;
    ((flat = (flat * Extents) + checked(index.v[axis], axis, Extents), ++axis), ...);
    return data_[flat];
  }
  template <kernel_detail::IntegerLike I>
    requires(kRank == 1)
  T& operator[](I index) const {
    return (*this)[Index<1>(index)];
  }
  template <kernel_detail::IntegerLike... I>
    requires(sizeof...(I) == kRank)
  T& operator()(I... index) const {
    return (*this)[Index<kRank>(index...)];
  }

 private:
  Shared() = default;

  static std::int64_t checked(std::int64_t index, int axis, int extent) {
    using Word = std::uint64_t;
    if (KILN_BOUNDS_CHECKS != 0 && static_cast<Word>(index) >= static_cast<Word>(extent)) {
      const Word words[] = {static_cast<Word>(index), static_cast<Word>(axis),
                            static_cast<Word>(extent)};
      kernel_detail::fail_with_words("index {} is outside axis {} of a Shared array ({})", "iii",
                                     words);
    }
    return index;
  }

  T* data_;  // The compiler sets it.
};

}  // namespace kiln

// Work items that run together, wait for each other, and combine their values.
#pragma once

#include <cstdint>
#include <kiln/kernel/abi.hpp>
#include <kiln/kernel/check.hpp>
#include <kiln/kernel/index.hpp>
#include <kiln/kernel/reduction.hpp>
#include <kiln/kernel/vec.hpp>
#include <limits>
#include <type_traits>

#ifdef __KILN_DEVICE__

// The compiler replaces each call. `how` is a device_abi::Combination, and a constant.
extern "C" __attribute__((convergent)) void __kiln_group_barrier();
extern "C" __attribute__((convergent)) void __kiln_group_combine(int how, const void* value,
                                                                 void* before, void* total);

#endif

namespace kiln {
namespace kernel_detail {

template <class T>
struct Combined {
  T before;  ///< Over the items with lower numbers.
  T total;
};

template <device_abi::Combination::Kind Kind, class T>
Combined<T> combine_in_group(T value) {
  static_assert(std::is_arithmetic_v<T>, "a group combines numbers, or Vecs of numbers");
  static_assert(Kind != device_abi::Combination::sum || !std::is_same_v<T, bool>,
                "a sum of bools is an int: give an int for the total, or cast the Vec");
  using Wide = decltype(+value);
  Wide own = value;
  if constexpr (std::is_floating_point_v<T> && Kind != device_abi::Combination::sum) {
    constexpr bool kLeast = Kind == device_abi::Combination::min;
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    own = Extreme<kLeast>::apply(kLeast ? kInfinity : -kInfinity, value);
  }
  Wide before = 0;
  Wide total = own;
#ifdef __KILN_DEVICE__
  constexpr int kHow = device_abi::Combination{Kind, sizeof(Wide), std::is_floating_point_v<T>,
                                               std::is_signed_v<Wide>}
                           .code();
  __kiln_group_combine(kHow, &own, &before, &total);
#else
  fail_with_words("a group's items cannot wait for each other on the host", "", nullptr);
#endif
  return {static_cast<T>(before), static_cast<T>(total)};
}

template <device_abi::Combination::Kind Kind, class T, int N>
Combined<Vec<T, N>> combine_in_group(Vec<T, N> value) {
  Combined<Vec<T, N>> all{};
  for (int i = 0; i < N; ++i) {
    const Combined<T> part = kernel_detail::combine_in_group<Kind>(value.v[i]);
    all.before.v[i] = part.before;
    all.total.v[i] = part.total;
  }
  return all;
}

}  // namespace kernel_detail

/// Takes the place of a kernel's Index, and runs its items in boxes of these extents. The range is
/// rounded up to whole groups.
///
/// Every item of a group must reach the same barriers, in the same order. Each function that
/// combines values is a barrier too.
template <int... Extents>
class Group {
  static constexpr int kRank = sizeof...(Extents);
  static_assert(kRank >= 1 && kRank <= device_abi::kMaxGroupRank, "a Group has a rank of 1 to 3");
  static_assert(((Extents >= 1) && ...), "a Group's extents are at least 1");
  static_assert((std::int64_t{1} * ... * Extents) <= device_abi::kMaxGroupItems,
                "a Group is too large: the limit is 1024 items");

 public:
  static constexpr int rank() { return kRank; }
  /// The number of items.
  static constexpr int size() { return (Extents * ...); }
  static constexpr int extent(int axis) {
    constexpr int kExtents[] = {Extents...};
    return kExtents[kernel_detail::checked(axis, kRank, "axis {} is outside a Group of rank {}")];
  }

  /// The item's index in the launch's range.
  constexpr Index<kRank> index() const { return first_ + local_.template cast<std::int64_t>(); }
  /// Its place in the group, from 0.
  constexpr Index<kRank> local() const { return local_; }
  /// The index of the group's first item.
  constexpr Index<kRank> first() const { return first_; }
  /// The group's place among the launch's groups, from 0.
  constexpr Index<kRank> id() const { return id_; }

  /// local() as one number, with the last axis varying fastest. Scans run in this order.
  constexpr int number() const {
    int axis = 0;
    int flat = 0;
    ((flat = (flat * Extents) + static_cast<int>(local_.v[axis++])), ...);
    return flat;
  }

  /// False for the items that round the range up.
  constexpr bool inside() const {
    bool all = true;
    for (int axis = 0; axis < kRank; ++axis) all &= first_.v[axis] + local_.v[axis] < end_.v[axis];
    return all;
  }

  /// Waits for the whole group, whose earlier stores the item then sees.
  void barrier() const {
#ifdef __KILN_DEVICE__
    __kiln_group_barrier();
#else
    kernel_detail::combine_in_group<device_abi::Combination::sum>(0);
#endif
  }

  /// Every item gets the same result. A sum's order is unspecified, but the same on each run.
  template <class T>
  T sum(T value) const {
    return kernel_detail::combine_in_group<device_abi::Combination::sum>(value).total;
  }
  /// NaN is ignored, as by Min and Max.
  template <class T>
  T min(T value) const {
    return kernel_detail::combine_in_group<device_abi::Combination::min>(value).total;
  }
  template <class T>
  T max(T value) const {
    return kernel_detail::combine_in_group<device_abi::Combination::max>(value).total;
  }

  /// The sum over the items before this one. `total` gets the sum over all.
  template <class T>
  T exclusive_scan(T value, T& total) const {
    const auto sums = kernel_detail::combine_in_group<device_abi::Combination::sum>(value);
    total = sums.total;
    return number() == 0 ? T{} : sums.before;  // For floats, that would be -0.
  }
  template <class T>
  T exclusive_scan(T value) const {
    T total;
    return exclusive_scan(value, total);
  }

  /// The same, with this item's value.
  template <class T>
  T inclusive_scan(T value, T& total) const {
    const auto sums = kernel_detail::combine_in_group<device_abi::Combination::sum>(value);
    total = sums.total;
    return static_cast<T>(sums.before + value);
  }
  template <class T>
  T inclusive_scan(T value) const {
    T total;
    return inclusive_scan(value, total);
  }

  /// Sums and scans of a bool count the items for which it holds.
  template <class T>
    requires std::is_same_v<T, bool>
  int sum(T holds) const {
    return sum(int{holds});
  }
  template <class T>
    requires std::is_same_v<T, bool>
  int exclusive_scan(T holds) const {
    return exclusive_scan(int{holds});
  }
  template <class T>
    requires std::is_same_v<T, bool>
  int exclusive_scan(T holds, int& total) const {
    return exclusive_scan(int{holds}, total);
  }
  template <class T>
    requires std::is_same_v<T, bool>
  int inclusive_scan(T holds) const {
    return inclusive_scan(int{holds});
  }
  template <class T>
    requires std::is_same_v<T, bool>
  int inclusive_scan(T holds, int& total) const {
    return inclusive_scan(int{holds}, total);
  }

 private:
  Group() = default;

  // The compiler builds a kernel's group from this layout.
  Index<kRank> local_;
  Index<kRank> first_;
  Index<kRank> id_;
  Index<kRank> end_;
};

}  // namespace kiln

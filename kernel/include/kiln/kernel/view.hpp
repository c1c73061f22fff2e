// A kernel's window on a tensor.
#pragma once

#include <cstdint>
#include <kiln/kernel/abi.hpp>
#include <kiln/kernel/check.hpp>
#include <kiln/kernel/concepts.hpp>
#include <kiln/kernel/index.hpp>
#include <type_traits>

namespace kiln {

/// Strided elements of rank N, read-only if T is const. It owns nothing and is passed by value.
/// A view of rank 0 stands for its one element: it converts to it and can be assigned a value.
template <class T, int N = 1>
class View {
  static_assert(N >= 0 && N <= device_abi::kMaxRank, "a View has a rank of 0 to 4");
  static constexpr int kAxes = N == 0 ? 1 : N;
  using Value = std::remove_const_t<T>;
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;

 public:
  using Element = T;

  /// A view of nothing.
  View() = default;
  View(const View&) = default;
  ~View() = default;

  constexpr explicit View(T* element)
    requires(N == 0)
      : data_(element) {}

  constexpr View(T* data, std::int64_t size)
    requires(N == 1)
      : View(data, Index<1>(size)) {}

  /// Over contiguous elements, with the last axis varying fastest.
  constexpr View(T* data, const Index<kAxes>& extents)
    requires(N > 0)
      : data_(data) {
    std::int64_t stride = sizeof(T);
    for (int axis = N - 1; axis >= 0; --axis) {
      extents_[axis] = extents.v[axis];
      byte_strides_[axis] = stride;
      stride *= extents.v[axis];
    }
  }

  constexpr View(T* data, const Index<kAxes>& extents, const Index<kAxes>& byte_strides)
    requires(N > 0)
      : data_(data) {
    for (int axis = 0; axis < N; ++axis) {
      extents_[axis] = extents.v[axis];
      byte_strides_[axis] = byte_strides.v[axis];
    }
  }

  /// A read-only view of a writable one.
  template <class U>
    requires(std::is_const_v<T> && std::is_same_v<U, Value>)
  constexpr View(const View<U, N>& other) : data_(other.data_), label_(other.label_) {
    for (int axis = 0; axis < N; ++axis) {
      extents_[axis] = other.extents_[axis];
      byte_strides_[axis] = other.byte_strides_[axis];
    }
  }

  View& operator=(const View&)
    requires(N > 0)
  = default;
  View& operator=(const View&)
    requires(N == 0)
  = delete;  // To copy the element, write a = *b.

  static constexpr int rank() { return N; }
  constexpr T* data() const { return data_; }
  constexpr std::int64_t extent(int axis) const { return extents_[checked_axis(axis)]; }
  constexpr std::int64_t byte_stride(int axis) const { return byte_strides_[checked_axis(axis)]; }

  /// The number of elements.
  constexpr std::int64_t size() const {
    std::int64_t count = 1;
    for (int axis = 0; axis < N; ++axis) count *= extents_[axis];
    return count;
  }

  /// Whether an Index, a Vec of integers or N integers name an element.
  constexpr bool contains(const Index<kAxes>& index) const
    requires(N > 0)
  {
    bool inside = true;
    for (int axis = 0; axis < N; ++axis) inside &= is_inside(axis, index.v[axis]);
    return inside;
  }
  template <kernel_detail::IntegerLike... I>
    requires(N > 0 && sizeof...(I) == N)
  constexpr bool contains(I... index) const {
    return contains(Index<N>(index...));
  }

  /// The element at an Index or a Vec of integers.
  T& operator[](const Index<kAxes>& index) const
    requires(N > 0)
  {
    std::int64_t bytes = offset(0, index.v[0]);
    if constexpr (N > 1) bytes += offset(1, index.v[1]);
    if constexpr (N > 2) bytes += offset(2, index.v[2]);
    if constexpr (N > 3) bytes += offset(3, index.v[3]);
    return *reinterpret_cast<T*>(reinterpret_cast<Byte*>(data_) + bytes);
  }
  template <kernel_detail::IntegerLike I>
    requires(N == 1)
  T& operator[](I index) const {
    return (*this)[Index<1>(index)];
  }
  template <kernel_detail::IntegerLike... I>
    requires(N > 0 && sizeof...(I) == N)
  T& operator()(I... index) const {
    return (*this)[Index<N>(index...)];
  }

  // Rank 0.
  constexpr operator T&() const
    requires(N == 0)
  {
    return *data_;
  }
  constexpr T& operator()() const
    requires(N == 0)
  {
    return *data_;
  }
  constexpr T& operator*() const
    requires(N == 0)
  {
    return *data_;
  }
  constexpr T* operator->() const
    requires(N == 0)
  {
    return data_;
  }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it assigns the element, not the view.
  constexpr T& operator=(const Value& value)
    requires(N == 0)
  {
    return *data_ = value;
  }
  template <class U>
    requires(N == 0)
  constexpr T& operator+=(const U& value) const {
    return *data_ += value;
  }
  template <class U>
    requires(N == 0)
  constexpr T& operator-=(const U& value) const {
    return *data_ -= value;
  }
  template <class U>
    requires(N == 0)
  constexpr T& operator*=(const U& value) const {
    return *data_ *= value;
  }
  template <class U>
    requires(N == 0)
  constexpr T& operator/=(const U& value) const {
    return *data_ /= value;
  }

 private:
  template <class, int>
  friend class View;

  static constexpr std::int64_t checked_axis(int axis) {
    return kernel_detail::checked(axis, N, "axis {} is outside a View of rank {}");
  }

  constexpr bool is_inside(int axis, std::int64_t index) const {
    return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(extents_[axis]);
  }

  std::int64_t offset(int axis, std::int64_t index) const {
#if KILN_BOUNDS_CHECKS
    if (!is_inside(axis, index)) {
      using Word = std::uint64_t;
      const Word words[] = {static_cast<Word>(index), static_cast<Word>(axis),
                            static_cast<Word>(label_), static_cast<Word>(extents_[axis])};
      kernel_detail::fail_with_words("index {} is outside axis {} of {} ({})", "iivi", words);
    }
#endif
    return index * byte_strides_[axis];
  }

  // The compiler builds a kernel's views from this layout.
  T* data_ = nullptr;
  std::int64_t label_ = device_abi::kNoLabel;
  std::int64_t extents_[kAxes] = {};
  std::int64_t byte_strides_[kAxes] = {};
};

}  // namespace kiln

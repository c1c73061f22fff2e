#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <kiln/argument.hpp>
#include <kiln/data_type.hpp>
#include <kiln/export.hpp>
#include <kiln/mark.hpp>
#include <kiln/shape.hpp>
#include <kiln/type_of.hpp>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace kiln {

struct DeviceInfo;

namespace detail {
struct Access;
class Storage;

template <class Values>
using ValueOf = std::remove_cvref_t<decltype(*std::data(std::declval<Values&>()))>;
}  // namespace detail

/// Adjacent elements in host memory: a vector, span or array.
template <class Values>
concept HostArray = Element<detail::ValueOf<Values>> && requires(Values& v) { std::size(v); };

/// A strided array in one executor's memory. Copies of the handle, and slices, share the elements.
///
/// Host data is in row-major order. Its type may be a Vec or Mat that covers the last axes.
class KILN_API Tensor {
 public:
  /// No tensor. Using it is an error.
  Tensor() = default;
  explicit operator bool() const { return storage_ != nullptr; }

  const Shape& shape() const { return shape_; }
  /// In elements of dtype(). They can be zero or negative.
  const Shape& strides() const { return strides_; }
  const DataType& dtype() const { return dtype_; }
  int rank() const { return shape_.rank(); }
  /// The number of elements of dtype().
  std::int64_t size() const { return storage_ ? shape_.count() : 0; }
  std::size_t size_bytes() const { return static_cast<std::size_t>(size()) * dtype_.size; }
  /// The device's address of the first element, for other libraries. It does not wait.
  void* data() const;
  /// The device whose memory holds it.
  const DeviceInfo& device_info() const;
  /// Whether the elements are adjacent, in row-major order.
  bool is_contiguous() const;
  bool is_read_only() const { return read_only_; }

  /// Indices begin, begin + step, ... short of `end` on one axis. `slice(0, n - 1, -1, -1)`
  /// reverses an axis of n.
  Tensor slice(int axis, std::int64_t begin, std::int64_t end, std::int64_t step = 1) const;
  /// One index of an axis, which is dropped.
  Tensor select(int axis, std::int64_t index) const;
  /// The same elements in another shape. Throws if that would need a copy.
  Tensor reshape(const Shape& shape) const;
  /// Reverses the axes.
  Tensor transpose() const;
  /// Swaps two axes.
  Tensor transpose(int first, int second) const;
  /// The same elements, which cannot be written through the result.
  Tensor as_read_only() const;

  /// Queues setting every element. `value` converts as a kernel's argument does.
  void fill(const Argument& value) const;

  /// Queues a copy from a tensor of the same shape and type, which may overlap this one. A tensor
  /// of another executor is waited for, and read before this returns.
  void copy_from(const Tensor& source) const;

  /// Queues a copy of `values`, which are read before this returns.
  template <HostArray Values>
  void copy_from(const Values& values) const {
    check_holds(detail::kTypeOf<detail::ValueOf<const Values>>);
    copy_from_bytes(std::as_bytes(std::span(std::data(values), std::size(values))));
  }
  void copy_from_bytes(std::span<const std::byte> bytes) const;

  /// Waits, and reads every element.
  template <HostArray Values>
  void copy_to(Values&& values) const {
    check_holds(detail::kTypeOf<detail::ValueOf<Values>>);
    copy_to_bytes(std::as_writable_bytes(std::span(std::data(values), std::size(values))));
  }
  void copy_to_bytes(std::span<std::byte> bytes) const;

  /// Queues a read. `values` is written by the first call on the mark that finds it reached, and
  /// never if the mark is dropped before that.
  template <HostArray Values>
  [[nodiscard]] Mark copy_to_async(Values&& values) const {
    check_holds(detail::kTypeOf<detail::ValueOf<Values>>);
    return copy_to_bytes_async(
        std::as_writable_bytes(std::span(std::data(values), std::size(values))));
  }
  [[nodiscard]] Mark copy_to_bytes_async(std::span<std::byte> bytes) const;

  /// Waits, and returns every element.
  template <Element T>
  std::vector<T> to_vector() const {
    check_holds(detail::kTypeOf<T>);
    constexpr bool kPacked = std::is_same_v<T, bool>;  // vector<bool> holds bits.
    std::vector<std::conditional_t<kPacked, std::uint8_t, T>> values(size_bytes() / sizeof(T));
    copy_to_bytes(std::as_writable_bytes(std::span(values)));
    if constexpr (kPacked) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  /// Waits, and returns the only element.
  template <Element T>
  T item() const {
    check_holds(detail::kTypeOf<T>);
    std::array<std::byte, sizeof(T)> bytes{};
    copy_to_bytes(bytes);
    return std::bit_cast<T>(bytes);
  }

  /// Waits, and shares the elements until the consumer calls the deleter. The older struct cannot
  /// describe a read-only tensor, and refuses one.
  ///
  /// On a GPU, a `consumer_stream` waits in place of the caller, and must outlive the export.
  /// Commands after the deleter follow the work then in that stream, or else in the default one.
  [[nodiscard]] DLManagedTensor* to_dlpack(std::optional<void*> consumer_stream = {}) const;
  [[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(
      std::optional<void*> consumer_stream = {}) const;

 private:
  friend struct detail::Access;

  void check_holds(const ElementType& type) const;

  std::shared_ptr<detail::Storage> storage_;
  std::int64_t offset_ = 0;  // Of the first element, in bytes.
  DataType dtype_;
  bool read_only_ = false;
  Shape shape_;
  Shape strides_;
};

}  // namespace kiln

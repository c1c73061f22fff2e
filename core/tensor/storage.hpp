// The memory behind tensors.
#pragma once

#include <functional>
#include <list>

#include "core/executor/access.hpp"
#include "core/executor/executor_state.hpp"
#include "core/tensor/layout.hpp"

namespace kiln::detail {

/// A piece of the executor's memory, or a borrowed slab. Make and destroy it without the lock.
class Storage {
 public:
  /// Allocates `bytes`. The type and shape only describe it in reports.
  Storage(ExecutorState& executor, const DataType& dtype, const Shape& shape, std::uint64_t bytes);
  /// Borrows `bytes` at `address`.
  Storage(ExecutorState& executor, const DataType& dtype, const Shape& shape, std::uint64_t bytes,
          void* address);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// Sets what to call once neither a handle nor queued work uses the memory.
  void set_release(std::function<void()> release) noexcept { release_ = std::move(release); }

  ExecutorState& executor() const { return *executor_; }
  const Buffer& buffer() const { return buffer_; }
  AllocationReport report() const;

 private:
  void allocate(std::uint64_t bytes);

  std::shared_ptr<ExecutorState> executor_;
  Buffer buffer_;
  bool borrowed_ = false;
  std::function<void()> release_;
  DataType dtype_;
  Shape shape_;
  /// Its node of the executor's list, which is made first so that linking it cannot fail.
  std::list<const Storage*> unlinked_{this};
  std::list<const Storage*>::iterator node_ = unlinked_.begin();
};

/// A new row-major tensor with unspecified contents.
Tensor allocate(ExecutorState& executor, const Shape& shape, const DataType& dtype);

/// Throws for an empty handle.
inline ExecutorState& executor_of(const Tensor& tensor) {
  return required(Access::storage(tensor), "Tensor").executor();
}

/// Of the first element.
inline Location location_of(const Tensor& tensor) {
  const Location& base = Access::storage(tensor)->buffer().location;
  return {base.slab, base.offset + static_cast<std::uint64_t>(Access::offset(tensor))};
}

inline std::uint64_t address_of(const Tensor& tensor) {
  return Access::storage(tensor)->buffer().address +
         static_cast<std::uint64_t>(Access::offset(tensor));
}

/// Null if the host cannot reach it.
inline std::byte* host_pointer_of(const Tensor& tensor) {
  std::byte* base = Access::storage(tensor)->buffer().host;
  return base == nullptr ? nullptr : base + Access::offset(tensor);
}

/// From the tensor's lowest byte to its highest. An empty tensor's overlaps nothing.
inline Interval interval_of(const Tensor& tensor) {
  const std::uint64_t address = address_of(tensor);
  const std::int64_t size = tensor.dtype().size;
  Interval interval{address, address + tensor.dtype().size};
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape()[axis] == 0) return {0, 0};
    const std::int64_t reach = (tensor.shape()[axis] - 1) * tensor.strides()[axis] * size;
    (reach < 0 ? interval.begin : interval.end) += static_cast<std::uint64_t>(reach);
  }
  return interval;
}

}  // namespace kiln::detail

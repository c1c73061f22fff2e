// Tensors over memory that belongs to the caller.
#include <kiln/executor.hpp>
#include <utility>

#include "core/tensor/storage.hpp"

namespace kiln {
namespace {

// The bytes that a tensor reaches before its first element, and in all.
struct Span {
  std::int64_t before = 0;
  std::int64_t bytes = 0;
};

Span span_of(const Shape& shape, const Shape& strides, const DataType& dtype) {
  Span span{0, dtype.size};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    // One step past the last element must fit too, since merging axes computes it.
    const std::int64_t sign = strides[axis] < 0 ? -1 : 1;
    std::int64_t step = 0;
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(strides[axis], sign * dtype.size, &step) ||
        __builtin_mul_overflow(step, shape[axis], &reach) ||
        __builtin_add_overflow(span.bytes, reach - step, &span.bytes)) {
      fail(ErrorCode::invalid_argument, "shape {} with strides {} spans 2^63 bytes or more",
           shape.to_string(), strides.to_string());
    }
    if (sign < 0) span.before += reach - step;
  }
  return span;
}

Tensor borrow(detail::ExecutorState& executor, const ExternalMemory& memory) {
  const Shape& shape = memory.shape;
  const DataType& dtype = memory.dtype;
  const auto address = reinterpret_cast<std::uintptr_t>(memory.data);
  if (address == 0) {
    fail(ErrorCode::invalid_argument, "cannot wrap a null pointer as {}{}", dtype.to_string(),
         shape.to_string());
  }
  if (address % dtype.alignment != 0) {
    fail(ErrorCode::invalid_argument, "cannot wrap address {:#x}: {} must be aligned to {} bytes",
         address, dtype.to_string(), dtype.alignment);
  }

  // Producers put anything in the stride of an axis of one element.
  Shape strides = detail::row_major_strides(shape);
  for (int axis = 0; memory.strides && axis < shape.rank(); ++axis) {
    if (shape[axis] != 1) strides[axis] = (*memory.strides)[axis];
  }
  const Span span = span_of(shape, strides, dtype);
  const auto before = static_cast<std::uint64_t>(span.before);
  const auto bytes = static_cast<std::uint64_t>(span.bytes);
  if (before >= address || bytes - before > UINTPTR_MAX - address) {
    fail(ErrorCode::invalid_argument,
         "shape {} with strides {} at address {:#x} leaves the address space", shape.to_string(),
         strides.to_string(), address);
  }
  auto storage = std::make_shared<detail::Storage>(
      executor, dtype, shape, bytes, static_cast<std::byte*>(memory.data) - span.before);
  return detail::Access::view(std::move(storage), span.before, dtype, shape, strides);
}

}  // namespace

Tensor Executor::wrap(ExternalMemory memory) const {
  detail::ExecutorState& executor = detail::required(state_, "Executor");
  if (memory.strides && memory.strides->rank() != memory.shape.rank()) {
    fail(ErrorCode::invalid_argument, "shape {} and strides {} differ in rank",
         memory.shape.to_string(), memory.strides->to_string());
  }
  const bool is_empty = detail::checked_bytes(memory.shape, memory.dtype) == 0;
  const Tensor tensor = is_empty ? empty(memory.shape, memory.dtype) : borrow(executor, memory);
  detail::Access::storage(tensor)->set_release(std::move(memory.release));
  return memory.read_only ? tensor.as_read_only() : tensor;
}

}  // namespace kiln

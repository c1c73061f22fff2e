// Making, filling and copying tensors.
#include <array>
#include <kiln/executor.hpp>

#include "core/builtin/builtin_kernels.hpp"
#include "core/launch/conversion.hpp"
#include "core/recording/recording_state.hpp"
#include "core/tensor/storage.hpp"
#include "core/tensor/transfer.hpp"

namespace kiln {
namespace {

using detail::Access;
using detail::describe;
using detail::executor_of;
using detail::ExecutorState;

bool is_recording(const ExecutorState& executor) {
  return detail::RecordingState::active(executor) != nullptr;
}

void check_writable(const Tensor& tensor, const char* action) {
  executor_of(tensor);
  if (tensor.is_read_only()) {
    fail(ErrorCode::invalid_argument, "cannot {} {}", action, describe(tensor));
  }
}

void check_host_bytes(const Shape& shape, const DataType& dtype, std::size_t given) {
  const std::uint64_t needed = detail::checked_bytes(shape, dtype);
  if (given != needed) {
    fail(ErrorCode::invalid_argument,
         "a tensor of {}{} has {} elements ({} bytes), but the host's memory has {} ({} bytes)",
         dtype.to_string(), shape.to_string(), shape.count(), needed, given / dtype.size, given);
  }
}

void check_host_bytes(const Tensor& tensor, std::size_t given) {
  executor_of(tensor);
  check_host_bytes(tensor.shape(), tensor.dtype(), given);
}

// A tensor that holds `bytes` from now on, even inside a recording.
Tensor snapshot(ExecutorState& executor, const std::byte* bytes, const Shape& shape,
                const DataType& dtype) {
  Tensor tensor = detail::allocate(executor, shape, dtype);
  detail::write_from_host(tensor, bytes);
  return tensor;
}

// `pattern` has the tensor's last axes, `inner`.
void fill_with(const Tensor& tensor, std::span<const std::byte> pattern, const Shape& inner) {
  if (tensor.size() == 0) return;
  ExecutorState& executor = executor_of(tensor);
  // Words cut across the pattern in the order of memory, so its parts must lie in that order.
  const int first_inner = tensor.rank() - inner.rank();
  if (detail::is_row_major(tensor.shape(), tensor.strides(), first_inner) &&
      executor.builtins().try_fill(tensor, pattern)) {
    return;
  }
  const Tensor value = snapshot(executor, pattern.data(), inner, tensor.dtype());
  Shape strides;
  for (int axis = 0; axis < first_inner; ++axis) strides.push_back(0);
  for (const std::int64_t stride : value.strides()) strides.push_back(stride);
  executor.builtins().copy(
      tensor, Access::view(Access::storage(value), 0, tensor.dtype(), tensor.shape(), strides));
}

}  // namespace

Tensor Executor::empty(const Shape& shape, const DataType& dtype) const {
  return detail::allocate(detail::required(state_, "Executor"), shape, dtype);
}

Tensor Executor::zeros(const Shape& shape, const DataType& dtype) const {
  Tensor tensor = empty(shape, dtype);
  detail::write_zeros(tensor);
  if (is_recording(*state_)) fill_with(tensor, std::vector<std::byte>(dtype.size), {});
  return tensor;
}

Tensor Executor::upload_bytes(std::span<const std::byte> bytes, const Shape& shape,
                              const DataType& dtype) const {
  check_host_bytes(shape, dtype, bytes.size());
  Tensor tensor = snapshot(detail::required(state_, "Executor"), bytes.data(), shape, dtype);
  if (is_recording(*state_)) tensor.copy_from_bytes(bytes);
  return tensor;
}

void Tensor::fill(const Argument& value) const {
  check_writable(*this, "fill");
  const bool is_bytes = value.kind() == Argument::Kind::bytes;
  const ElementType type{dtype_, is_bytes ? value.bytes_type().shape : Shape{}};
  const bool fits = detail::ends_with(shape_, type.shape);

  std::array<std::byte, 128> small{};  // Spares the usual fill an allocation.
  std::vector<std::byte> large(fits && type.size() > small.size() ? type.size() : 0);
  std::byte* pattern = large.empty() ? small.data() : large.data();
  if (!fits || !detail::convert_value(value, type, pattern)) {
    fail(ErrorCode::invalid_argument, "cannot fill {} with {}{}", describe(*this), describe(value),
         is_bytes ? detail::struct_difference(dtype_, value.bytes_type().scalar) : "");
  }
  fill_with(*this, {pattern, type.size()}, type.shape);
}

void Tensor::copy_from(const Tensor& source) const {
  check_writable(*this, "copy into");
  ExecutorState& executor = executor_of(*this);
  const ExecutorState& source_executor = executor_of(source);
  if (shape_ != source.shape_ || !dtype_.matches(source.dtype_)) {
    fail(ErrorCode::invalid_argument, "cannot copy into {} from {}{}", describe(*this),
         describe(source), detail::struct_difference(dtype_, source.dtype_));
  }
  if (&source_executor != &executor) {
    detail::copy_across_executors(*this, source);
    return;
  }
  if (size() == 0 || (data() == source.data() && strides_ == source.strides_)) return;

  detail::BuiltinKernels& kernels = executor.builtins();
  if (detail::interval_of(*this).overlaps(detail::interval_of(source))) {
    const Tensor temporary = detail::allocate(executor, shape_, dtype_);
    kernels.copy(temporary, source);
    kernels.copy(*this, temporary);
  } else {
    kernels.copy(*this, source);
  }
}

void Tensor::copy_from_bytes(std::span<const std::byte> bytes) const {
  check_writable(*this, "copy into");
  check_host_bytes(*this, bytes.size());
  ExecutorState& executor = executor_of(*this);
  if (is_recording(executor)) {
    copy_from(snapshot(executor, bytes.data(), shape_, dtype_));
  } else {
    detail::write_from_host(*this, bytes.data());
  }
}

void Tensor::copy_to_bytes(std::span<std::byte> bytes) const {
  check_host_bytes(*this, bytes.size());
  detail::read_to_host(bytes.data(), *this);
}

Mark Tensor::copy_to_bytes_async(std::span<std::byte> bytes) const {
  check_host_bytes(*this, bytes.size());
  return detail::read_to_host_async(bytes.data(), *this);
}

}  // namespace kiln

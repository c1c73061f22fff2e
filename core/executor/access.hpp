// The library's way into its public handles.
#pragma once

#include <kiln/executor.hpp>
#include <utility>

#include "platform/fail.hpp"

namespace kiln::detail {

struct Access {
  template <class Handle, class State>
  static Handle make(std::shared_ptr<State> state) {
    Handle handle;
    handle.state_ = std::move(state);
    return handle;
  }

  /// A handle that does not count among those whose end makes the state an orphan.
  static Executor executor(std::shared_ptr<ExecutorState> state) {
    return {std::in_place, std::move(state)};
  }

  template <class Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }

  static int level(const ActiveRange& range) { return range.level_; }

  /// Trusts that the view lies within `storage`.
  static Tensor view(std::shared_ptr<Storage> storage, std::int64_t offset, const DataType& dtype,
                     const Shape& shape, const Shape& strides, bool read_only = false) {
    Tensor tensor;
    tensor.storage_ = std::move(storage);
    tensor.offset_ = offset;
    tensor.dtype_ = dtype;
    tensor.read_only_ = read_only;
    tensor.shape_ = shape;
    tensor.strides_ = strides;
    return tensor;
  }

  static const std::shared_ptr<Storage>& storage(const Tensor& tensor) { return tensor.storage_; }
  static std::int64_t offset(const Tensor& tensor) { return tensor.offset_; }
};

/// What a handle points to. `kind` names its class, for the error if it is empty.
template <class State>
State& required(const std::shared_ptr<State>& state, const char* kind) {
  if (!state) {
    fail(ErrorCode::invalid_state, "this {} is empty: it was default-constructed or moved from",
         kind);
  }
  return *state;
}

}  // namespace kiln::detail

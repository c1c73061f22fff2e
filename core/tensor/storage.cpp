#include "core/tensor/storage.hpp"

#include <utility>

namespace kiln::detail {

Storage::Storage(ExecutorState& executor, const DataType& dtype, const Shape& shape,
                 std::uint64_t bytes)
    : executor_(executor.shared_from_this()), dtype_(dtype), shape_(shape) {
  try {
    allocate(bytes);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    // A deleter that waits for queued work may be all that holds some other tensor.
    executor.queue().release_retired();
    allocate(bytes);
  }
}

Storage::Storage(ExecutorState& executor, const DataType& dtype, const Shape& shape,
                 std::uint64_t bytes, void* address)
    : executor_(executor.shared_from_this()), borrowed_(true), dtype_(dtype), shape_(shape) {
  const Queue::Guard guard(executor.queue());
  const Slab slab = executor.queue().device()->borrow(address, bytes);
  buffer_ = {{slab.id, 0}, slab.address, slab.host, bytes};
  executor.storages().splice(executor.storages().end(), unlinked_);
}

void Storage::allocate(std::uint64_t bytes) {
  const Queue::Guard guard(executor_->queue());
  buffer_ = executor_->queue().memory().allocate(bytes);
  executor_->storages().splice(executor_->storages().end(), unlinked_);
}

Storage::~Storage() {
  Queue& queue = executor_->queue();
  const bool has_release = release_ != nullptr;
  {
    const Queue::Guard guard(queue);
    executor_->storages().erase(node_);
    if (borrowed_) {
      queue.retire(buffer_.location.slab, std::exchange(release_, nullptr));
    } else {
      queue.memory().free(buffer_);
      if (has_release) queue.retire({}, std::exchange(release_, nullptr));
    }
  }
  if (has_release && executor_->is_orphan()) queue.release_retired();
}

AllocationReport Storage::report() const {
  return {dtype_.to_string() + shape_.to_string(), buffer_.size, borrowed_};
}

Tensor allocate(ExecutorState& executor, const Shape& shape, const DataType& dtype) {
  const std::uint64_t bytes = checked_bytes(shape, dtype);
  return Access::view(std::make_shared<Storage>(executor, dtype, shape, bytes), 0, dtype, shape,
                      row_major_strides(shape));
}

}  // namespace kiln::detail

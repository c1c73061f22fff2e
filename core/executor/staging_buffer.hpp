#pragma once

#include "core/executor/queue.hpp"

namespace kiln::detail {

/// Staging memory that outlives the copies queued on it. The host writes to staging out of queue
/// order, so unlike device memory it cannot be reused at once. Make and destroy it without the
/// lock.
class StagingBuffer {
 public:
  StagingBuffer(Queue& queue, std::uint64_t bytes) : queue_(queue) {
    const Queue::Guard guard(queue_);
    buffer_ = queue_.staging().allocate(bytes);
  }
  ~StagingBuffer() {
    const Queue::Guard guard(queue_);
    if (in_use_) {
      queue_.retire(buffer_);
    } else {
      queue_.staging().free(buffer_);
    }
  }
  StagingBuffer(const StagingBuffer&) = delete;
  StagingBuffer& operator=(const StagingBuffer&) = delete;

  Location location() const { return buffer_.location; }
  std::byte* data() const { return buffer_.host; }

  /// Says that its copies are known to have ended.
  void set_unused() { in_use_ = false; }

 private:
  Queue& queue_;
  Buffer buffer_;
  bool in_use_ = true;
};

}  // namespace kiln::detail

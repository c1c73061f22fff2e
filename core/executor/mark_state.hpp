#pragma once

#include <span>

#include "core/executor/executor_state.hpp"
#include "core/executor/staging_buffer.hpp"

namespace kiln::detail {

/// An asynchronous read: bytes that arrive in staging, and where the caller wants them.
struct Download {
  Download(Queue& queue, std::span<std::byte> to)
      : staging(std::make_unique<StagingBuffer>(queue, to.size())), destination(to) {}

  platform::ForkSafeMutex mutex{platform::LockRank::leaf};
  std::unique_ptr<StagingBuffer> staging;  ///< Null once delivered.
  std::span<std::byte> destination;
};

class MarkState {
 public:
  /// Marks the executor's queue now.
  explicit MarkState(ExecutorState& executor, std::unique_ptr<Download> download = nullptr);

  ExecutorState& executor() const { return *executor_; }
  const std::shared_ptr<Checkpoint>& checkpoint() const { return checkpoint_; }

  bool wait(Deadline deadline);

 private:
  void deliver_download();

  std::shared_ptr<ExecutorState> executor_;
  std::shared_ptr<Checkpoint> checkpoint_;
  std::unique_ptr<Download> download_;
};

}  // namespace kiln::detail

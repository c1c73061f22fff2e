// An executor's queue: commands gather in a batch, and each batch advances a timeline semaphore.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "backends/vulkan/command_list.hpp"

namespace kiln::vulkan {

/// Any thread may call wait(), and one at a time the rest.
class Stream {
 public:
  explicit Stream(Context& context);
  /// Drops the open batch, and waits for the others.
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// The open batch. Opening one waits if the device is many batches behind.
  CommandList& commands();
  /// Submits the open batch, if it holds enough work.
  void flush_if_full();
  /// Submits the open batch. Nothing else makes sure that the device starts on it.
  MarkId mark();
  bool wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit);
  /// Holds back later commands until `leader`, of the same context, reaches `mark`.
  void follow(Stream& leader, MarkId mark);

 private:
  using Semaphore = std::shared_ptr<std::remove_pointer_t<VkSemaphore>>;

  struct Batch {
    CommandList commands;
    MarkId end{};
    Semaphore leader;  // Shared, since the leader may be gone before this batch has started.
    MarkId leader_mark{};
  };

  void open_batch();
  Status wait_for(MarkId mark, std::uint64_t nanoseconds) const;

  Context& context_;
  Context::Queue& queue_;
  Semaphore timeline_;
  std::atomic<MarkId> submitted_{};
  std::atomic<MarkId> reached_{};
  std::vector<std::unique_ptr<Batch>> batches_;  // Oldest first.
  bool is_open_ = false;                         // Of the last.
};

}  // namespace kiln::vulkan

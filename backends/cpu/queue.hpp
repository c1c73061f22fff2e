// The submitting side of the CPU's queue: it runs a task at once or hands it to the scheduler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "backends/cpu/chunking.hpp"
#include "backends/cpu/scheduler.hpp"
#include "platform/fork.hpp"
#include "platform/thread.hpp"

namespace kiln::cpu {

/// Owns the workers, which start when the first task needs them. Calls are serialised.
class Queue {
 public:
  explicit Queue(const QueueOptions& options);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  /// `argument_words` of the task's source are copied if it is to run later. With 0, the source
  /// must last until the task is complete.
  void submit(const Task& task, std::size_t argument_words = 0);

  /// Frees the threads' private copies, once queued work has ended. Returns their bytes.
  std::uint64_t release_scratch();

  /// Starts the workers, and returns how many threads there are with the caller.
  int running_threads();

  const QueueOptions& options() const { return options_; }

  /// Any thread may wait on it, even after the queue is gone.
  const std::shared_ptr<Scheduler>& scheduler() const { return scheduler_; }

 private:
  void submit_listed(Task task, std::size_t argument_words);
  std::optional<Task> run_while_small(const Task& task, const Plan& plan);
  void enqueue(Task task, std::size_t argument_words, bool small);
  void start_workers();
  void drain() { scheduler_->work_until(scheduler_->pushed()); }

  const QueueOptions options_;
  std::shared_ptr<Scheduler> scheduler_;
  std::deque<platform::Thread> workers_;
  bool workers_started_ = false;

  // A ring of argument blocks. Positions only grow, and are taken modulo its size.
  std::vector<std::uint64_t> arguments_;
  std::uint64_t arguments_end_ = 0;
  std::vector<std::uint64_t> arguments_begin_;  // Of each task in the scheduler's ring.

  // Held to enqueue. A fork takes it and drains the queue, so the child inherits no work.
  platform::ForkSafeMutex fork_gate_;
};

}  // namespace kiln::cpu

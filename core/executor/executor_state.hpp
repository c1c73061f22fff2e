// What an Executor and everything made from it share.
//
// Ownership runs one way. Tensors, modules, marks and recordings own the ExecutorState, which owns
// the ResultChannel, which owns the Queue. An executor that follows another owns only its channel.
#pragma once

#include <atomic>
#include <kiln/executor.hpp>
#include <list>
#include <memory>

#include "core/executor/queue.hpp"
#include "core/field/field_registry.hpp"
#include "core/results/result_channel.hpp"

namespace kiln::detail {

class BuiltinKernels;

class ExecutorState : public std::enable_shared_from_this<ExecutorState> {
 public:
  ExecutorState(std::shared_ptr<Device> device, ExecutorOptions options);
  ~ExecutorState();
  ExecutorState(const ExecutorState&) = delete;
  ExecutorState& operator=(const ExecutorState&) = delete;

  const ExecutorOptions& options() const { return options_; }
  const DeviceInfo& info() const { return queue_->device()->info(); }
  Queue& queue() const { return *queue_; }
  ResultChannel& results() const { return *results_; }

  /// Loaded at first use. Call it without the lock.
  BuiltinKernels& builtins();

  /// Every live allocation. It needs the lock.
  std::list<const Storage*>& storages() { return storages_; }

  FieldRegistry& fields() { return fields_; }

  /// Says that the last Executor handle is gone. No later call is then sure to come and release
  /// what is retired, which may itself hold tensors, so from here on it is released by waiting.
  void orphan() noexcept;
  bool is_orphan() const { return orphan_.load(); }

  /// Throws if the calling thread is recording, or is in one of this executor's host tasks, where a
  /// wait would never end. `action` is what it may not do.
  void refuse_in_recording(std::string_view action) const;

  /// As Device::host_threads(), but 1 inside a host task.
  int host_threads();
  /// Runs them on the device's threads and the caller's, and returns when they have ended.
  void run_host_tasks(const HostTasks& tasks);
  /// Whether the calling thread runs one of any executor's.
  static bool is_in_host_task();

  void wait();
  /// The two halves of a wait for `checkpoint`: block, and then throw what it showed.
  bool settle(Checkpoint& checkpoint, Deadline deadline);
  void throw_failure(const Checkpoint& checkpoint) { results_->throw_failure(checkpoint); }

  void follow(ExecutorState& leader, const std::shared_ptr<Checkpoint>& checkpoint);

 private:
  /// Another executor's checkpoint, whose failure this one has to throw too.
  struct Followed {
    std::shared_ptr<ResultChannel> channel;
    std::shared_ptr<Checkpoint> checkpoint;
    Ticket ticket = 0;  ///< Of the call to follow(), in this queue.
    ThreadKey thread = 0;
  };

  std::vector<Followed> followed_through(Ticket ticket);
  bool settle_followed(Ticket ticket, Deadline deadline);

  ExecutorOptions options_;
  std::shared_ptr<Queue> queue_;
  std::shared_ptr<ResultChannel> results_;
  std::list<const Storage*> storages_;
  FieldRegistry fields_;
  std::list<Followed> followed_;
  std::atomic<bool> has_followed_{false};
  std::atomic<bool> orphan_{false};
  std::unique_ptr<BuiltinKernels> builtins_;
};

}  // namespace kiln::detail

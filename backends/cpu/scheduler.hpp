// Runs a ring of tasks in order, on whichever threads offer their time. It takes no lock.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cpu/chunking.hpp"
#include "backends/cpu/event.hpp"
#include "backends/cpu/task.hpp"

namespace kiln::cpu {

/// One thread at a time holds the turn. It runs small tasks itself, one after another. A large one
/// it deals out as a share of chunks for each thread, and the turn passes to whichever thread ends
/// the last chunk, so nobody waits at a barrier.
///
/// Tasks are numbered from 0. One thread at a time may push; any may call the rest.
class Scheduler {  // NOLINT(clang-analyzer-optin.performance.Padding): cache lines are kept apart.
 public:
  static constexpr std::uint64_t kCapacity = 1024;

  explicit Scheduler(const QueueOptions& options);

  std::uint64_t pushed() const { return pushed_.load(); }
  std::uint64_t completed() const { return completed_.load(); }

  /// It belongs to whoever holds the turn, or to the pusher while every task is complete.
  Scatter& scatter() { return scatter_; }

  /// Fewer than kCapacity tasks may be unfinished.
  void push(const Task& task);

  /// Runs tasks and chunks until `count` tasks are complete.
  void work_until(std::uint64_t count);
  /// Whether `count` tasks are complete within `limit`. It runs nothing, to return on time.
  bool watch_until(std::uint64_t count, std::chrono::nanoseconds limit);

  /// The life of worker number `thread`, from 1. It returns after stop().
  void serve(int thread);
  void stop();

  /// For the child of a fork that found every task complete.
  void forget_threads();

 private:
  static constexpr std::size_t kCacheLine = 64;

  struct Chunks {
    std::uint32_t next = 0;
    std::uint32_t end = 0;
  };
  struct alignas(kCacheLine) Share {
    std::atomic<Chunks> chunks;
    // A share's number also names its private copies, so of the waiters, who all have share 0, only
    // one at a time runs chunks.
    std::atomic<bool> occupied{false};
  };

  // What one thread knows while it works.
  struct Participant {
    std::size_t share = 0;
    std::uint64_t goal = 0;        // It starts no task from this number on.
    std::uint64_t seen_deals = 0;  // It has found nothing left of these.
  };

  bool can_take_turn() const;
  bool has_work(const Participant& self) const;
  void work(Participant& self);
  bool run_tasks(const Participant& self);
  void complete_task();
  void deal(const Task& task, const Plan& plan);
  bool run_chunks(Participant& self);
  bool take_and_run_chunks(Participant& self);
  std::optional<std::uint32_t> take_chunk(std::size_t share, bool own);
  template <class Condition>
  void idle(Event& event, const Condition& condition,
            std::optional<std::chrono::nanoseconds> limit = std::nullopt);

  const QueueOptions options_;
  std::vector<Task> ring_;
  std::vector<Share> shares_;
  Scatter scatter_;

  alignas(kCacheLine) std::atomic<std::uint64_t> pushed_{0};
  alignas(kCacheLine) std::atomic<std::uint64_t> completed_{0};
  alignas(kCacheLine) std::atomic<bool> turn_taken_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<std::uint64_t> deals_{0};

  // The task that was dealt. Only a thread that has taken a chunk, and not yet counted it, may read
  // these: that keeps the task from completing and the next from replacing it.
  alignas(kCacheLine) Task dealt_task_;
  Plan dealt_plan_;
  alignas(kCacheLine) std::atomic<std::uint32_t> unfinished_chunks_{0};
  std::atomic<Clock::rep> busy_time_{0};

  alignas(kCacheLine) Event work_for_workers_;
  Event news_for_waiters_;
};

}  // namespace kiln::cpu

#include "backends/cpu/scheduler.hpp"

#include <algorithm>
#include <limits>

#include "platform/thread.hpp"

namespace kiln::cpu {
namespace {

using std::chrono::nanoseconds;

constexpr int kSpinsPerClockReading = 16;
// Longer spins mean the same, and could overflow as nanoseconds.
constexpr std::chrono::microseconds kLongestSpin = std::chrono::hours(24);

}  // namespace

Scheduler::Scheduler(const QueueOptions& options)
    : options_(options),
      ring_(kCapacity),
      shares_(static_cast<std::size_t>(options.threads)),
      scatter_(options.threads, options.max_scatter_bytes) {}

void Scheduler::push(const Task& task) {
  const std::uint64_t number = pushed_.load(std::memory_order_relaxed);
  ring_[number % kCapacity] = task;
  pushed_.store(number + 1);
  // Whoever holds the turn looks for more tasks after giving it up.
  if (!turn_taken_.load()) work_for_workers_.notify(1);
}

template <class Condition>
void Scheduler::idle(Event& event, const Condition& condition, std::optional<nanoseconds> limit) {
  if (condition()) return;
  const nanoseconds spin_time = std::min<nanoseconds>(std::min(options_.spin_time, kLongestSpin),
                                                      limit.value_or(nanoseconds::max()));
  const Clock::time_point start = Clock::now();
  while (Clock::now() - start < spin_time) {
    for (int spin = 0; spin < kSpinsPerClockReading; ++spin) {
      if (condition()) return;
      platform::relax_processor();
    }
    if (options_.oversubscribed) platform::yield_processor();
  }
  if (limit) *limit -= spin_time;
  event.sleep_unless(condition, limit);
}

void Scheduler::work_until(std::uint64_t count) {
  Participant self{.goal = count};
  const auto reached = [&] { return completed() >= count; };
  while (!reached()) {
    work(self);
    idle(news_for_waiters_, [&] { return reached() || has_work(self); });
  }
}

bool Scheduler::watch_until(std::uint64_t count, nanoseconds limit) {
  const auto reached = [&] { return completed() >= count; };
  if (limit <= nanoseconds::zero()) return reached();
  const Clock::time_point start = Clock::now();
  while (!reached()) {
    const nanoseconds left = limit - (Clock::now() - start);
    if (left <= nanoseconds::zero()) return false;
    idle(news_for_waiters_, reached, left);
  }
  return true;
}

void Scheduler::serve(int thread) {
  Participant self{.share = static_cast<std::size_t>(thread),
                   .goal = std::numeric_limits<std::uint64_t>::max()};
  while (!stopping_.load()) {
    work(self);
    idle(work_for_workers_, [&] { return has_work(self) || stopping_.load(); });
  }
}

void Scheduler::stop() {
  stopping_.store(true);
  work_for_workers_.notify();
}

void Scheduler::forget_threads() {
  turn_taken_.store(false);
  for (Share& share : shares_) share.occupied.store(false);
  work_for_workers_.forget_sleepers();
  news_for_waiters_.forget_sleepers();
}

bool Scheduler::can_take_turn() const { return !turn_taken_.load() && completed() < pushed(); }

bool Scheduler::has_work(const Participant& self) const {
  return (deals_.load() != self.seen_deals && !shares_[self.share].occupied.load()) ||
         can_take_turn();
}

void Scheduler::work(Participant& self) {
  bool has_turn = can_take_turn() && !turn_taken_.exchange(true);
  if (!has_turn) has_turn = deals_.load() != self.seen_deals && run_chunks(self);
  while (has_turn) has_turn = run_tasks(self) && run_chunks(self);
}

// Called with the turn. It parts with it by dealing a task, and returns true, or by giving it up.
bool Scheduler::run_tasks(const Participant& self) {
  for (std::uint64_t next = completed(); next < std::min(pushed(), self.goal); ++next) {
    Task& task = ring_[next % kCapacity];
    task.count_boxes();
    if (task.items() == 0) {
      complete_task();
      continue;
    }
    const Plan plan = plan_task(task, options_);
    if (!plan.small && plan.chunks > 1) {
      scatter_.begin_shared(task, std::min(options_.threads, static_cast<int>(plan.chunks)),
                            plan.nanoseconds);
      deal(task, plan);
      return true;
    }
    run_alone(task, plan, scatter_);
    complete_task();
  }
  turn_taken_.store(false);
  if (completed() < pushed()) {
    work_for_workers_.notify(1);
    news_for_waiters_.notify();
  }
  return false;
}

void Scheduler::complete_task() {
  completed_.fetch_add(1);
  news_for_waiters_.notify();
}

void Scheduler::deal(const Task& task, const Plan& plan) {
  dealt_task_ = task;
  dealt_plan_ = plan;
  unfinished_chunks_.store(plan.chunks, std::memory_order_relaxed);
  busy_time_.store(0, std::memory_order_relaxed);
  const std::uint32_t shares = std::min(plan.chunks, static_cast<std::uint32_t>(shares_.size()));
  for (std::uint32_t share = 0; share < shares; ++share) {
    const Chunks chunks{plan.chunks * share / shares, plan.chunks * (share + 1) / shares};
    shares_[share].chunks.store(chunks, std::memory_order_release);
  }
  deals_.fetch_add(1);
  work_for_workers_.notify(static_cast<int>(shares) - 1);
  news_for_waiters_.notify();
}

// An owner works from the front and thieves from the back, so each stays on adjacent memory.
std::optional<std::uint32_t> Scheduler::take_chunk(std::size_t share, bool own) {
  std::atomic<Chunks>& chunks = shares_[share].chunks;
  Chunks seen = chunks.load(std::memory_order_relaxed);
  while (seen.next < seen.end) {
    const Chunks rest = own ? Chunks{seen.next + 1, seen.end} : Chunks{seen.next, seen.end - 1};
    if (chunks.compare_exchange_weak(seen, rest, std::memory_order_acquire,
                                     std::memory_order_relaxed)) {
      return own ? seen.next : rest.end;
    }
  }
  return std::nullopt;
}

// Returns whether this thread completed the task, and so has the turn.
bool Scheduler::run_chunks(Participant& self) {
  while (take_and_run_chunks(self)) {
    const Clock::duration time(busy_time_.load(std::memory_order_relaxed));
    finish_chunks(dealt_task_, dealt_plan_, time);
    const bool is_launch = dealt_task_.kind == Task::Kind::launch;
    if (is_launch && !scatter_.has_copies()) {
      dealt_task_.entry->shared_item_nanoseconds = nanoseconds_each(dealt_task_.items(), time);
    } else if (const std::optional<Task> merge = is_launch ? scatter_.merge_task() : std::nullopt) {
      if (const Plan plan = plan_task(*merge, options_); plan.chunks > 1) {
        deal(*merge, plan);
        continue;
      }
      scatter_.merge(0, merge->last);
    }
    complete_task();
    return true;
  }
  return false;
}

// Returns whether this thread ended the last chunk.
bool Scheduler::take_and_run_chunks(Participant& self) {
  std::atomic<bool>& occupied = shares_[self.share].occupied;
  if (occupied.exchange(true)) return false;
  self.seen_deals = deals_.load();
  std::uint32_t done = 0;
  Clock::time_point start;
  // A waiter that comes late may meet a later task, which it leaves to the workers.
  const auto past_goal = [&] { return completed() >= self.goal; };
  for (std::size_t step = 0; step < shares_.size() && !past_goal(); ++step) {
    const std::size_t share = (self.share + step) % shares_.size();
    while (const std::optional<std::uint32_t> chunk = take_chunk(share, step == 0)) {
      if (done++ == 0) start = Clock::now();
      run_chunk(dealt_task_, dealt_plan_, *chunk, scatter_, self.share);
      if (past_goal()) break;
    }
  }
  occupied.store(false);
  if (self.share == 0) news_for_waiters_.notify();
  if (done == 0) return false;
  busy_time_.fetch_add((Clock::now() - start).count(), std::memory_order_relaxed);
  return unfinished_chunks_.fetch_sub(done, std::memory_order_acq_rel) == done;
}

}  // namespace kiln::cpu

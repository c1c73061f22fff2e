#include "backends/cpu/queue.hpp"

#include <cstring>
#include <kiln/log.hpp>
#include <mutex>

#include "image/argument_layout.hpp"
#include "platform/fail.hpp"

namespace kiln::cpu {
namespace {

constexpr std::uint64_t kArgumentRingWords = std::uint64_t{32} * 1024;
static_assert(kArgumentRingWords * sizeof(std::uint64_t) >= std::uint64_t{4} * kMaxArgumentBytes);

// A launch that is expected to be small first tries this fraction of its items.
constexpr std::int64_t kTrialDivisor = 16;

}  // namespace

Queue::Queue(const QueueOptions& options)
    : options_(options),
      scheduler_(std::make_shared<Scheduler>(options)),
      fork_gate_(platform::LockRank::device, {.before = [this] { drain(); },
                                              .in_child =
                                                  [this] {
                                                    scheduler_->forget_threads();
                                                    workers_.clear();
                                                    workers_started_ = false;
                                                  }}) {}

Queue::~Queue() {
  const std::scoped_lock lock(fork_gate_);
  drain();
  scheduler_->stop();
  workers_.clear();
  scheduler_->scatter().release();
}

void Queue::submit(const Task& task, std::size_t argument_words) {
  if (task.boxes != nullptr) return submit_listed(task, argument_words);
  const Plan plan = plan_task(task, options_);
  if (!plan.small || scheduler_->completed() != scheduler_->pushed()) {
    enqueue(task, argument_words, plan.small);
  } else if (const std::optional<Task> rest = run_while_small(task, plan)) {
    enqueue(*rest, argument_words, false);
  }
}

// Its count is known only once all before it has ended.
void Queue::submit_listed(Task task, std::size_t argument_words) {
  if (scheduler_->completed() != scheduler_->pushed()) return enqueue(task, argument_words, false);
  task.count_boxes();
  if (task.items() > 0) submit(task, argument_words);
}

// How long loops run depends on the arguments, so earlier launches can mislead. This returns the
// remaining items if the first few show that they did.
std::optional<Task> Queue::run_while_small(const Task& task, const Plan& plan) {
  Scatter& scatter = scheduler_->scatter();
  const bool may_mislead = options_.threads > 1 && plan.timed && task.entry->code.has_loops != 0;
  if (!may_mislead || task.items() == 1 || (options_.repeatable && task.reduces())) {
    run_alone(task, plan, scatter);
    return std::nullopt;
  }
  Task trial = task;
  Task rest = task;
  trial.last = rest.first = task.first + 1 + ((task.items() - 1) / kTrialDivisor);

  const Clock::time_point start = Clock::now();
  run_alone(trial, {}, scatter);
  if (const Clock::duration time = Clock::now() - start; time > kSmallTime) {
    task.entry->record_time(trial.items(), time);
    return rest;
  }
  run_alone(rest, {}, scatter);
  task.entry->record_time(task.items(), Clock::now() - start);
  return std::nullopt;
}

void Queue::enqueue(Task task, std::size_t argument_words, bool small) {
  const std::scoped_lock lock(fork_gate_);
  if (!workers_started_) start_workers();

  // A block is never split by the end of the ring.
  std::uint64_t begin = arguments_end_;
  const std::uint64_t words_to_end = kArgumentRingWords - (begin % kArgumentRingWords);
  if (argument_words > words_to_end) begin += words_to_end;

  const std::uint64_t number = scheduler_->pushed();
  for (std::uint64_t oldest = scheduler_->completed(); oldest != number;
       oldest = scheduler_->completed()) {
    const std::uint64_t words_in_use =
        begin + argument_words - arguments_begin_[oldest % Scheduler::kCapacity];
    if (number - oldest < Scheduler::kCapacity && words_in_use <= kArgumentRingWords) break;
    // Small tasks are quickest on the caller, which gets them back once the queue is empty.
    scheduler_->work_until(small ? number : (oldest + number + 1) / 2);
  }

  arguments_begin_[number % Scheduler::kCapacity] = begin;
  arguments_end_ = begin + argument_words;
  if (argument_words != 0) {
    task.source = std::memcpy(&arguments_[begin % kArgumentRingWords], task.source,
                              argument_words * sizeof(std::uint64_t));
  }
  scheduler_->push(task);
  if (workers_.empty()) drain();
}

std::uint64_t Queue::release_scratch() {
  if (scheduler_->scatter().held_bytes() == 0) return 0;
  drain();
  return scheduler_->scatter().release();
}

int Queue::running_threads() {
  const std::scoped_lock lock(fork_gate_);
  if (!workers_started_) start_workers();
  return static_cast<int>(workers_.size()) + 1;
}

void Queue::start_workers() {
  arguments_.resize(kArgumentRingWords);
  arguments_begin_.resize(Scheduler::kCapacity);
  workers_started_ = true;
  try {
    for (int thread = 1; thread < options_.threads; ++thread) {
      workers_.emplace_back(fmt::format("kiln-cpu-{}", thread),
                            [scheduler = scheduler_.get(), thread] { scheduler->serve(thread); });
    }
  } catch (const Error& error) {
    // The shares of the missing workers are stolen like any others.
    log_message(LogLevel::warning,
                fmt::format("running on {} of {} threads: {}", workers_.size() + 1,
                            options_.threads, error.what()));
  }
}

}  // namespace kiln::cpu

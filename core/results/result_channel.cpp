#include "core/results/result_channel.hpp"

#include <cstring>
#include <mutex>
#include <utility>

#include "core/executor/staging_buffer.hpp"
#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

constexpr std::uint64_t kMaxPrintBytes = std::uint64_t{1} << 32U;

bool was_told(const Epoch& epoch, ThreadKey thread) {
  return std::ranges::find(epoch.told, thread) != epoch.told.end();
}

// A recorded launch cannot say which replay it was, so the earliest in doubt takes the blame.
Ticket resolve_ticket(Ticket ticket, const WorkLog& replays) {
  if ((ticket & ResultChannel::kTokenBit) == 0) return ticket;
  const auto found = std::ranges::find(replays.work(), ticket, &WorkLog::Work::key);
  return found == replays.work().end() ? 0 : found->first;
}

}  // namespace

ThreadKey this_thread_key() {
  static std::atomic<ThreadKey> last{0};
  thread_local ThreadKey key = 0;
  if (key == 0) key = ++last;
  return key;
}

// A slab of its own leaves the whole arena to tensors, and lets trim() free all of theirs.
Slab ResultChannel::reserve(std::uint64_t bytes, MemoryKind kind) {
  Device& device = *queue_->device();
  const std::optional<Slab> slab = device.reserve(bytes, kind);
  if (!slab) {
    fail(ErrorCode::out_of_memory, "device '{}' has no room for a result buffer of {} bytes",
         device.info().id, bytes);
  }
  return *slab;
}

void ResultChannel::open(std::uint64_t print_bytes) {
  if (print_bytes > kMaxPrintBytes) {
    fail(ErrorCode::invalid_argument, "print_buffer_bytes is {}, and the limit is {}", print_bytes,
         kMaxPrintBytes);
  }
  print_words_ = print_bytes / 8;
  const StagingBuffer header(*queue_, sizeof(device_abi::ResultBuffer));

  const Queue::Guard guard(*queue_);
  Device& device = *queue_->device();
  slab_ = reserve(kIdleBufferBytes + buffer_bytes(), MemoryKind::device).id;
  has_slab_ = true;
  device_abi::ResultBuffer empty{.print_capacity = print_words_};
  if (device.info().kernels_reach_staging) {
    alarm_ = reserve(sizeof(device_abi::ResultStatus), MemoryKind::staging);
    std::memset(alarm_->host, 0, sizeof(device_abi::ResultStatus));
    empty.alarm = alarm_->address;
  }
  std::memcpy(header.data(), &empty, sizeof empty);
  device.submit(ZeroCommand{idle_buffer(), kIdleBufferBytes});
  device.submit(CopyCommand{buffer(), header.location(), sizeof empty});
  opened_ = true;
}

ResultChannel::~ResultChannel() {
  if (opened_) {
    attempt("reading an executor's last results", [this] {
      settle(*checkpoint(), {});
      for (const Debt& debt : debts_) {
        if (std::exchange(debt.epoch->reported, true) || !debt.epoch->error) continue;
        log_message(LogLevel::warning,
                    fmt::format("an executor was destroyed before any wait reported this: {}",
                                debt.epoch->error->what()));
      }
    });
  }
  const Queue::Guard guard(*queue_);
  for (const auto& checkpoint : unread_) queue_->retire(checkpoint->staging);
  for (const Drain& drain : drains_) queue_->retire(drain.staging);
  if (has_slab_) queue_->retire(slab_);
  if (alarm_) queue_->retire(alarm_->id);
}

std::shared_ptr<Checkpoint> ResultChannel::start_checkpoint() {
  Device& device = *queue_->device();
  // Marks that nobody waits for must not pile up.
  while (!unread_.empty() && device.wait(unread_.front()->mark, std::chrono::nanoseconds{0})) {
    read_checkpoints(unread_.front()->mark);
  }

  if (spare_.use_count() != 1) spare_ = std::make_shared<Checkpoint>();
  Checkpoint& next = *spare_;
  next.ticket = take_ticket();
  next.epoch = epoch_;
  next.print_round = print_round_;
  next.status = {};
  next.known_clean.store(false, std::memory_order_relaxed);
  return spare_;
}

std::shared_ptr<Checkpoint> ResultChannel::checkpoint() {
  const Queue::Guard guard(*queue_);
  Device& device = *queue_->device();
  Checkpoint& next = *start_checkpoint();
  next.staging = queue_->staging().allocate(sizeof(device_abi::ResultStatus));
  try {
    device.submit(CopyCommand{next.staging.location, buffer(), sizeof(device_abi::ResultStatus)});
    next.mark = device.mark();
    unread_.push_back(spare_);
  } catch (...) {
    queue_->retire(next.staging);
    throw;
  }
  if (Profiler* profiler = queue_->profiler()) profiler->note_mark(next.mark);
  return spare_;
}

void ResultChannel::read_checkpoints(MarkId reached) {
  auto unread = unread_.begin();
  for (; unread != unread_.end() && (*unread)->mark <= reached; ++unread) {
    Checkpoint& checkpoint = **unread;
    std::memcpy(&checkpoint.status, checkpoint.staging.host, sizeof checkpoint.status);
    queue_->staging().free(checkpoint.staging);
    if (checkpoint.status.failed == 0) set_clean(checkpoint);
  }
  unread_.erase(unread_.begin(), unread);
}

void ResultChannel::set_clean(Checkpoint& checkpoint) {
  threads_.forget_through(checkpoint.ticket);
  replays_.forget_through(checkpoint.ticket);
  checkpoint.known_clean.store(true, std::memory_order_relaxed);
}

// A drain resets the alarm, so until it is read, silence says nothing.
bool ResultChannel::is_silent() const {
  if (!alarm_ || !drains_.empty()) return false;
  auto& alarm = *reinterpret_cast<device_abi::ResultStatus*>(alarm_->host);
  return std::atomic_ref(alarm.failed).load(std::memory_order_relaxed) == 0 &&
         std::atomic_ref(alarm.print_words).load(std::memory_order_relaxed) == 0;
}

std::shared_ptr<Checkpoint> ResultChannel::try_settle_silently() {
  std::shared_ptr<Checkpoint> next;
  {
    const Queue::Guard guard(*queue_);
    if (!is_silent()) return nullptr;
    next = start_checkpoint();
    next->mark = queue_->device()->mark();
    if (Profiler* profiler = queue_->profiler()) profiler->note_mark(next->mark);
  }
  queue_->wait(next->mark);
  {
    const Queue::Guard guard(*queue_);
    if (!is_silent()) return nullptr;
    read_checkpoints(next->mark);
    set_clean(*next);
    sites_.forget_through(next->ticket);
    if (log_.empty()) return next;
  }
  deliver_log();
  return next;
}

std::shared_ptr<Checkpoint> ResultChannel::settle_now() {
  if (std::shared_ptr<Checkpoint> silent = try_settle_silently()) return silent;
  std::shared_ptr<Checkpoint> next = checkpoint();
  settle(*next, {});
  return next;
}

bool ResultChannel::settle(Checkpoint& checkpoint, Deadline deadline) {
  if (!queue_->wait(checkpoint.mark, deadline)) return false;
  std::optional<MarkId> drained;
  bool has_log = false;
  {
    const Queue::Guard guard(*queue_);
    read_checkpoints(checkpoint.mark);
    drained = drain_for(checkpoint);
    if (!drained) read_reports(checkpoint, checkpoint.mark);
    has_log = !log_.empty();
  }
  if (drained) {
    if (!queue_->wait(*drained, deadline)) return false;
    const Queue::Guard guard(*queue_);
    read_reports(checkpoint, std::max(*drained, checkpoint.mark));
    has_log = !log_.empty();
  }
  if (has_log) deliver_log();
  return true;
}

// The mark of the drain that holds what the checkpoint saw, unless that was nothing or is read.
std::optional<MarkId> ResultChannel::drain_for(const Checkpoint& checkpoint) {
  const bool failed = checkpoint.status.failed != 0;
  const bool printed = checkpoint.status.print_words != 0;
  if (failed && !checkpoint.epoch->closed) {
    queue_drain(true);
  } else if (printed && checkpoint.print_round == print_round_) {
    queue_drain(false);
  }

  // Each drain begins a print round, so the queued ones are those of the latest rounds.
  std::uint64_t round = print_round_ - drains_.size();
  std::optional<MarkId> needed;
  for (Drain& drain : drains_) {
    if (!drain.mark) drain.mark = queue_->device()->mark();
    const bool earlier = round < checkpoint.print_round;
    const bool has_prints = printed && round == checkpoint.print_round;
    const bool has_failure = failed && drain.epoch == checkpoint.epoch;
    if (earlier || has_prints || has_failure) needed = drain.mark;
    ++round;
  }
  return needed;
}

void ResultChannel::queue_drain(bool failure) {
  Device& device = *queue_->device();
  const Buffer staging = queue_->staging().allocate(buffer_bytes());
  // Prints alone must not clear a later failure, which would let the launches after it run.
  const std::uint64_t kept = failure ? 0 : offsetof(device_abi::ResultStatus, print_words);
  const std::uint64_t cleared = sizeof(device_abi::ResultStatus) - kept;
  try {
    device.submit(CopyCommand{staging.location, buffer(), buffer_bytes()});
    device.submit(ZeroCommand{{slab_, buffer().offset + kept}, cleared});
  } catch (...) {
    queue_->retire(staging);
    throw;
  }
  Drain& drain = drains_.emplace_back(Drain{staging});
  ++print_round_;
  if (failure) {
    epoch_->closed = true;
    drain.epoch = std::exchange(epoch_, std::make_shared<Epoch>());
    drain.threads = std::exchange(threads_, {});
    drain.replays = std::exchange(replays_, {});
  }
  // Last, since a refusal here only leaves waits on the slower way.
  if (alarm_) device.submit(CopyCommand{{alarm_->id, kept}, idle_buffer(), cleared});
}

void ResultChannel::read_reports(const Checkpoint& checkpoint, MarkId reached) {
  while (!drains_.empty() && drains_.front().mark.value_or(MarkId{~0ULL}) <= reached) {
    read_drain(drains_.front());
    queue_->staging().free(drains_.front().staging);
    drains_.pop_front();
  }
  sites_.forget_through(checkpoint.ticket);
}

void ResultChannel::read_drain(const Drain& drain) {
  device_abi::ResultBuffer result{};
  std::memcpy(&result, drain.staging.host, sizeof result);
  const std::span log(reinterpret_cast<const std::uint64_t*>(drain.staging.host + sizeof result),
                      print_words_);
  for (LogEntry& entry : sites_.describe_prints(log, result.status.print_words)) {
    log_.push_back(std::move(entry));
  }
  if (!drain.epoch) return;

  drain.epoch->error = sites_.describe_failure(result);
  drain.epoch->failed_ticket = resolve_ticket(result.ticket, drain.replays);
  for (const WorkLog::Work& work : drain.threads.work()) {
    if (work.last >= drain.epoch->failed_ticket) debts_.push_back({work.key, drain.epoch});
  }
}

// One thread logs at a time, which keeps the order with no lock held around the logger.
void ResultChannel::deliver_log() {
  std::unique_lock lock(queue_->mutex());
  if (delivering_ == platform::fork_generation()) return;
  delivering_ = platform::fork_generation();
  while (!log_.empty()) {
    const LogEntry entry = std::move(log_.front());
    log_.pop_front();
    lock.unlock();
    attempt("logging a print", [&] { log_message(entry.level, entry.text); });
    lock.lock();
  }
  delivering_.reset();
}

void ResultChannel::adopt_failure(const KernelError& error, Ticket ticket, ThreadKey follower) {
  const auto epoch = std::make_shared<Epoch>(Epoch{true, error, ticket, {}, true});
  debts_.push_back({follower, epoch});
  if (follower != this_thread_key()) debts_.push_back({this_thread_key(), epoch});
}

void ResultChannel::throw_failure(const Checkpoint& checkpoint) {
  const ThreadKey thread = this_thread_key();
  std::optional<KernelError> first;
  {
    const std::scoped_lock lock(queue_->mutex());
    const auto tell = [&](Epoch& epoch) {
      if (!epoch.error || was_told(epoch, thread)) return;
      epoch.told.push_back(thread);
      const bool reported = std::exchange(epoch.reported, true);
      if (!first) {
        first = epoch.error;
      } else if (!reported) {
        log_.push_back(
            {LogLevel::warning,
             fmt::format("a wait threw an earlier failure than this: {}", epoch.error->what())});
      }
    };
    std::erase_if(debts_, [&](const Debt& debt) {
      if (debt.thread != thread || debt.epoch->failed_ticket > checkpoint.ticket) return false;
      tell(*debt.epoch);
      return true;
    });
    // The checkpoint can be another thread's mark, waited for after the failure was read.
    if (checkpoint.status.failed != 0) tell(*checkpoint.epoch);
  }
  if (!first) return;
  deliver_log();
  throw KernelError(*first);
}

std::optional<KernelError> ResultChannel::share_failure(const Checkpoint& checkpoint) {
  const std::scoped_lock lock(queue_->mutex());
  if (checkpoint.status.failed == 0) return std::nullopt;
  checkpoint.epoch->reported = true;
  return checkpoint.epoch->error;
}

}  // namespace kiln::detail

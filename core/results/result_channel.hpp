// The host's end of the result buffer.
//
// A checkpoint copies the buffer's status at one point of the queue. If that shows a failure or
// prints, a drain copies the rest and resets it. Both are ordinary queued commands, so no thread
// holds the lock while it blocks, and any thread can finish what another began. Where kernels can
// raise an alarm in the host's memory, a plain wait that finds it silent needs no copy.
#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <optional>

#include "core/executor/queue.hpp"
#include "core/results/site_registry.hpp"
#include "core/results/work_log.hpp"

namespace kiln::detail {

/// The commands from one reset of the result buffer to the next. At most one of them fails.
struct Epoch {
  bool closed = false;               ///< Its drain is queued.
  std::optional<KernelError> error;  ///< Set when that drain is read.
  Ticket failed_ticket = 0;
  std::vector<ThreadKey> told;
  bool reported = false;  ///< Thrown or logged, here or by an executor that follows.
};

/// One reading of the result buffer's status. The queue's lock guards all but `known_clean`.
struct Checkpoint {
  Ticket ticket = 0;
  MarkId mark{};
  std::shared_ptr<Epoch> epoch;
  std::uint64_t print_round = 0;
  Buffer staging;
  device_abi::ResultStatus status{};
  std::atomic<bool> known_clean{false};  ///< Reached, with no failure before it.
};

class ResultChannel {
 public:
  /// In place of a ticket, a recorded launch holds its recording's token, which has this bit.
  static constexpr Ticket kTokenBit = Ticket{1} << 63U;

  explicit ResultChannel(std::shared_ptr<Queue> queue) : queue_(std::move(queue)) {}
  /// Delivers the last prints, and warns of a failure that no wait reported.
  ~ResultChannel();
  ResultChannel(const ResultChannel&) = delete;
  ResultChannel& operator=(const ResultChannel&) = delete;

  Queue& queue() const { return *queue_; }

  /// The buffer that launches report to.
  Location buffer() const { return {slab_, kIdleBufferBytes}; }
  /// A buffer that never holds a failure, for Kiln's own launches that must always run.
  Location idle_buffer() const { return {slab_, 0}; }

  // These need the queue's lock.

  /// Numbers one piece of the calling thread's work.
  Ticket take_ticket() {
    threads_.add(this_thread_key(), ++last_ticket_);
    return last_ticket_;
  }
  Ticket make_token() { return kTokenBit | ++last_token_; }
  void note_replay(Ticket token) { replays_.add(token, take_ticket()); }

  SiteRegistry& sites() { return sites_; }
  Ticket last_ticket() const { return last_ticket_; }

  /// Makes the calling thread, and `follower`, throw another executor's failure.
  void adopt_failure(const KernelError& error, Ticket ticket, ThreadKey follower);

  // These are called without the lock.

  /// Sets the buffers up. It is apart from the constructor so that the destructor cleans up.
  void open(std::uint64_t print_bytes);

  std::shared_ptr<Checkpoint> checkpoint();

  /// A checkpoint, already settled.
  std::shared_ptr<Checkpoint> settle_now();

  /// Waits for a checkpoint and reads all that was reported before it. False at the deadline.
  bool settle(Checkpoint& checkpoint, Deadline deadline);

  /// Throws the failure up to a settled checkpoint that the calling thread has yet to hear of.
  void throw_failure(const Checkpoint& checkpoint);

  /// The failure before a settled checkpoint, for an executor that follows it.
  std::optional<KernelError> share_failure(const Checkpoint& checkpoint);

 private:
  static constexpr std::uint64_t kIdleBufferBytes = 512;
  static_assert(sizeof(device_abi::ResultBuffer) <= kIdleBufferBytes);

  struct Drain {
    Buffer staging;
    std::optional<MarkId> mark;
    std::shared_ptr<Epoch> epoch;  ///< Null if it takes only prints.
    WorkLog threads;
    WorkLog replays;
  };
  struct Debt {
    ThreadKey thread = 0;
    std::shared_ptr<Epoch> epoch;
  };

  std::uint64_t buffer_bytes() const {
    return sizeof(device_abi::ResultBuffer) + (print_words_ * 8);
  }
  Slab reserve(std::uint64_t bytes, MemoryKind kind);
  std::shared_ptr<Checkpoint> start_checkpoint();
  void set_clean(Checkpoint& checkpoint);
  bool is_silent() const;
  std::shared_ptr<Checkpoint> try_settle_silently();
  void read_checkpoints(MarkId reached);
  std::optional<MarkId> drain_for(const Checkpoint& checkpoint);
  void queue_drain(bool failure);
  void read_reports(const Checkpoint& checkpoint, MarkId reached);
  void read_drain(const Drain& drain);
  void deliver_log();

  std::shared_ptr<Queue> queue_;
  SlabId slab_{};
  bool has_slab_ = false;
  std::optional<Slab> alarm_;
  bool opened_ = false;
  std::uint64_t print_words_ = 0;

  Ticket last_ticket_ = 0;
  Ticket last_token_ = 0;
  WorkLog threads_;
  WorkLog replays_;
  SiteRegistry sites_;

  std::shared_ptr<Epoch> epoch_ = std::make_shared<Epoch>();
  std::uint64_t print_round_ = 0;                    ///< Counts resets of the print log.
  std::vector<std::shared_ptr<Checkpoint>> unread_;  ///< In queue order.
  std::shared_ptr<Checkpoint> spare_;                ///< Reused, so that a wait allocates nothing.
  std::deque<Drain> drains_;
  std::vector<Debt> debts_;  ///< Failures that threads have yet to throw, oldest first.

  std::deque<LogEntry> log_;
  std::optional<std::uint64_t> delivering_;  ///< The fork generation of the thread that logs now.
};

}  // namespace kiln::detail

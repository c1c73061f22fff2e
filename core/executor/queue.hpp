// A device with its lock, its memory, and what is waiting for queued work to end.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <kiln/device.hpp>
#include <memory>
#include <optional>
#include <variant>

#include "core/profiler/profiler.hpp"
#include "memory/buffer_manager.hpp"
#include "platform/fork.hpp"

namespace kiln::detail {

/// When a wait gives up. Nothing means never.
using Deadline = std::optional<std::chrono::steady_clock::time_point>;

class Queue {
 public:
  /// Holds the queue's lock. After unlocking it runs the callbacks that became due, so take it
  /// with no other lock held.
  class Guard {
   public:
    explicit Guard(Queue& queue) : queue_(queue) { queue_.mutex_.lock(); }
    ~Guard() {
      if (queue_.retired_.empty() && !queue_.profiler_) {
        queue_.mutex_.unlock();
      } else {
        queue_.unlock_and_call_back();
      }
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

   private:
    Queue& queue_;
  };

  /// What queued work may still use. A Buffer is one of staging().
  using Resource = std::variant<std::monostate, SlabId, ImageId, SequenceId, Buffer>;

  Queue(std::shared_ptr<Device> device, const MemoryOptions& options);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  const std::shared_ptr<Device>& device() const { return device_; }
  /// For a caller that must not run callbacks; all others use Guard.
  platform::ForkSafeMutex& mutex() { return mutex_; }
  bool is_profiled() const { return profiled_.load(std::memory_order_relaxed); }

  // These are called without the lock.

  bool wait(MarkId mark, Deadline deadline = {}) const;
  /// Lets all queued work end, and releases what was retired. It does not look for failures.
  void finish();
  /// Like finish(), but only where something is retired, and for destructors.
  void release_retired() noexcept;

  // These need the lock.

  BufferManager& memory() { return memory_; }
  BufferManager& staging() { return staging_; }
  /// Bytes of staging() that only unfinished work holds.
  std::uint64_t retired_staging_bytes() const { return retired_staging_bytes_; }

  /// Submits a command that a profile shows.
  void submit(const Command& command, const Label& label) {
    if (profiler_) {
      profiler_->submit(command, label);
    } else {
      device_->submit(command);
    }
  }

  bool is_idle();

  /// Releases `resource` and then calls `callback`, once all work queued so far has ended.
  void retire(const Resource& resource, std::function<void()> callback = {}) noexcept;

  Profiler* profiler() { return profiler_.get(); }
  /// Returns the old one, which holds the caller's hook and so must go after the lock does.
  std::unique_ptr<Profiler> exchange_profiler(std::unique_ptr<Profiler> profiler);

 private:
  struct Retired {
    Resource resource;
    std::function<void()> callback;
    std::optional<MarkId> mark;  ///< Set when the lock is next released.
  };

  std::size_t count_due() noexcept;
  void release(const Resource& resource) noexcept;
  void unlock_and_call_back() noexcept;

  std::shared_ptr<Device> device_;
  platform::ForkSafeMutex mutex_{platform::LockRank::executor};
  BufferManager staging_;
  BufferManager memory_;
  std::deque<Retired> retired_;
  std::uint64_t retired_staging_bytes_ = 0;
  std::unique_ptr<Profiler> profiler_;
  std::atomic<bool> profiled_{false};
};

/// Runs `action` where nothing may throw, and turns an exception into a warning.
bool attempt(std::string_view what, const std::function<void()>& action) noexcept;

}  // namespace kiln::detail

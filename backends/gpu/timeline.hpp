// Points in a stream, on pooled events: marks to wait for, and readings of the clock.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <optional>
#include <vector>

#include "backends/gpu/context.hpp"
#include "platform/fork.hpp"

namespace kiln::gpu {

/// One thread at a time may call mark(), inside a Scope. Any thread may call the rest.
class Timeline {
 public:
  Timeline(Context& context, Handle stream) : context_(context), stream_(stream) {}

  MarkId mark();
  bool wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit);
  /// Holds back later work in `stream` until `mark`. It needs a Scope of `follower`.
  void lead(MarkId mark, Context& follower, Handle stream);

 private:
  struct Pending {
    MarkId mark{};
    Owned event;
    int users = 0;  // Threads that are giving the event to the driver, so it cannot be reused.
  };
  class Use;

  Owned take_event();
  bool poll_for(Handle event, std::chrono::nanoseconds limit);

  Context& context_;
  Handle stream_;
  std::atomic<MarkId> reached_{};
  platform::ForkSafeMutex mutex_{platform::LockRank::leaf};  // Never held across a driver's call.
  std::uint64_t marks_ = 0;
  std::deque<Pending> pending_;  // Consecutive marks, through the latest.
  std::vector<Owned> vacant_;
};

/// One thread at a time may use it, inside a Scope.
class Clock {
 public:
  Clock(Context& context, Handle stream) : context_(context), stream_(stream) {}

  TimestampId timestamp();
  std::chrono::nanoseconds take(TimestampId timestamp);

 private:
  Context& context_;
  Handle stream_;
  std::vector<Owned> events_;
  std::vector<Handle> vacant_;
  // The driver gives a difference as a float, so each is measured from the reading taken before.
  Handle last_ = nullptr;
  std::chrono::nanoseconds last_time_{0};
};

}  // namespace kiln::gpu

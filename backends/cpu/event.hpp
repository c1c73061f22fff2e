#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>

#include "platform/thread.hpp"

namespace kiln::cpu {

/// Lets threads sleep until a condition may hold, and costs a notifier one read if none sleeps.
/// The condition must be changed and tested by sequentially consistent operations.
class Event {
 public:
  /// Returns at once if `condition` holds, and else at a notification, at `limit`, or early.
  template <class Condition>
  void sleep_unless(const Condition& condition, std::optional<std::chrono::nanoseconds> limit) {
    const std::uint32_t round = round_.load();
    sleepers_.fetch_add(1);
    if (!condition()) platform::sleep_on(round_, round, limit);
    sleepers_.fetch_sub(1);
  }

  void notify(int threads = std::numeric_limits<int>::max()) {
    if (sleepers_.load() == 0) return;
    round_.fetch_add(1);
    platform::wake_sleepers(round_, threads);
  }

  /// For a forked child, in which the sleepers do not exist.
  void forget_sleepers() { sleepers_.store(0); }

 private:
  std::atomic<std::uint32_t> round_{0};
  std::atomic<std::uint32_t> sleepers_{0};
};

}  // namespace kiln::cpu

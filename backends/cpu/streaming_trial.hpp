#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace kiln::cpu {

/// Learns whether an entry's large launches gain from streaming stores. Most processors do, but on
/// some a few cores stream more slowly than they write through the cache. So now and then launches
/// take turns, and the rest go the faster way. One thread at a time records; any may ask.
class StreamingTrial {
 public:
  static constexpr std::uint32_t kTrialLaunches = 6;
  static constexpr std::uint32_t kPeriod = 256;

  bool streams() const {
    const std::uint32_t launch = launch_.load(std::memory_order_relaxed);
    return launch < kTrialLaunches ? launch % 2 == 0 : verdict_.load(std::memory_order_relaxed);
  }

  /// Takes the time of a launch that did as streams() said.
  void record(float item_nanoseconds) {
    const std::uint32_t launch = launch_.load(std::memory_order_relaxed);
    if (launch < kTrialLaunches) {
      float& best = best_[launch % 2];
      if (launch < 2 || item_nanoseconds < best) best = item_nanoseconds;
      verdict_.store(best_[0] <= best_[1] * kMargin, std::memory_order_relaxed);
    }
    launch_.store((launch + 1) % kPeriod, std::memory_order_relaxed);
  }

 private:
  // A cached launch leaves its last lines for later ones to write back, so it seems faster than it
  // is.
  static constexpr float kMargin = 1.05F;

  std::atomic<std::uint32_t> launch_{0};
  std::atomic<bool> verdict_{true};
  std::array<float, 2> best_{};  // Streamed, then cached.
};

}  // namespace kiln::cpu

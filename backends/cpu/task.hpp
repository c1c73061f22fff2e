// A command as the CPU runs it: with addresses resolved, and divisible into ranges of items.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "backends/cpu/streaming_trial.hpp"
#include "backends/cpu/tiling.hpp"
#include "image/cpu_abi.hpp"

namespace kiln::cpu {

/// Whole vectors and cache lines, for elements of any size.
inline constexpr std::int64_t kVectorItems = 64;
inline constexpr std::int64_t kPageBytes = 4096;

using Clock = std::chrono::steady_clock;

inline float nanoseconds_each(std::int64_t items, Clock::duration time) {
  return std::chrono::duration<float, std::nano>(time).count() / static_cast<float>(items);
}

/// A loaded entry, and what its earlier launches have shown. One launch runs at a time.
struct LoadedEntry {
  device_abi::CpuEntry code{};
  std::vector<std::uint64_t> partials;     ///< Room for kMaxChunks of them.
  std::atomic<float> item_nanoseconds{0};  ///< 0 until it has been measured.
  /// The same for its latest launch that threads shared without copies.
  float shared_item_nanoseconds = 0;
  StreamingTrial streaming;

  /// Learns from `items` that kept threads busy for `time` in all.
  void record_time(std::int64_t items, Clock::duration time);
};

struct Task {
  enum class Kind : std::uint8_t { launch, copy, zero, merge, timestamp, call, host };

  Kind kind = Kind::launch;
  /// The items to run. Those of a copy or a zeroing are bytes, and those of a merge are lines. A
  /// timestamp or a call has one.
  std::int64_t first = 0;
  std::int64_t last = 1;
  std::int64_t row_items = 1;    ///< A launch's last extent.
  LoadedEntry* entry = nullptr;  ///< Of a launch.
  const void* source = nullptr;  ///< A launch's arguments, what a copy reads, or the HostTasks.
  /// What is written: bytes, or a timestamp's Clock::time_point. For a call, its Callback, and
  /// for a merge, its Scatter.
  void* target = nullptr;
  std::uint32_t item_bytes = 1;  ///< The memory that an item moves, if this is no launch.
  Tiling tiling;                 ///< A launch's items are numbered in its order.
  /// Of a listed launch, until count_boxes(): how many times its items are to run.
  const std::uint32_t* boxes = nullptr;

  /// Call it when the task's turn has come. It can leave no items.
  void count_boxes() {
    if (boxes != nullptr) last *= *std::exchange(boxes, nullptr);
  }

  std::int64_t items() const { return last - first; }
  bool reduces() const { return entry != nullptr && entry->code.partial_bytes != 0; }

  /// Runs items [begin, end) as chunk number `chunk`. Chunks may run at once, in any order.
  /// `mode` and `shifts` are for a launch's code.
  void run(std::int64_t begin, std::int64_t end, std::uint32_t chunk, device_abi::CpuMode mode,
           const std::int64_t* shifts) const;
  /// Follows the last of `chunks` chunks.
  void finish(std::uint32_t chunks) const;
};

/// What a call runs. It must not throw, and the call deletes it.
using Callback = std::function<void()>;

}  // namespace kiln::cpu

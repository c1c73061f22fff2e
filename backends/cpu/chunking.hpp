// Decides whether a task is worth several threads, and where to cut it.
#pragma once

#include <chrono>
#include <cstdint>

#include "backends/cpu/task.hpp"

namespace kiln::cpu {

struct QueueOptions {
  int threads = 1;  ///< The caller included.
  std::chrono::microseconds spin_time{0};
  bool oversubscribed = false;  ///< Whether there are more threads than processors.
  bool repeatable = false;
};

inline constexpr std::uint32_t kMaxChunks = 4096;

/// Work that one thread finishes sooner than the pool can start on it.
inline constexpr std::chrono::nanoseconds kSmallTime{5000};

/// How a task is to run. Its chunks are contiguous, and none is empty.
struct Plan {
  bool small = true;   ///< One thread runs it all.
  bool timed = false;  ///< Its entry should learn how long it took.
  std::uint32_t chunks = 1;
  std::int64_t grain = 1;  ///< Chunks begin at multiples of this many items.

  /// The first item of a chunk. For `chunks` itself, the task's end.
  std::int64_t edge(const Task& task, std::uint32_t chunk) const;
};

/// Where reductions must repeat, the chunks of a launch that reduces depend on its range and its
/// entry's static figures alone.
Plan plan_task(const Task& task, const QueueOptions& options);

/// Runs every chunk on this thread.
void run_alone(const Task& task, const Plan& plan);

}  // namespace kiln::cpu

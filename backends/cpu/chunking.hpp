// Decides whether a task is worth several threads, and where to cut it.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

#include "backends/cpu/scatter.hpp"
#include "backends/cpu/task.hpp"

namespace kiln::cpu {

struct QueueOptions {
  int threads = 1;  ///< The caller included.
  std::chrono::microseconds spin_time{0};
  bool oversubscribed = false;  ///< Whether there are more threads than processors.
  bool repeatable = false;
  std::uint64_t max_scatter_bytes = 0;  ///< The budget for private copies.
  std::uint64_t core_cache_bytes = 0;   ///< The largest cache that a core has to itself.
  /// Outputs up to this size may still be in a cache when the next launch reads them.
  std::uint64_t cached_output_bytes = std::numeric_limits<std::uint64_t>::max();
};

inline constexpr std::uint32_t kMaxChunks = 4096;

/// Work that one thread finishes sooner than the pool can start on it.
inline constexpr std::chrono::nanoseconds kSmallTime{5000};

/// How a task is to run. Its chunks are contiguous, and none is empty.
struct Plan {
  bool small = true;            ///< One thread runs it all.
  bool timed = false;           ///< Its entry should learn how long it took.
  bool outgrows_cache = false;  ///< Its outputs could be streamed.
  bool streams = false;
  double nanoseconds = 0;  ///< How long it should keep threads busy in all, or 0 if unknown.
  std::uint32_t chunks = 1;
  std::int64_t grain = 1;  ///< Chunks begin at multiples of this many items.

  /// The first item of a chunk. For `chunks` itself, the task's end.
  std::int64_t edge(const Task& task, std::uint32_t chunk) const;
};

/// Where reductions must repeat, the chunks of a launch that reduces depend on its range and its
/// entry's static figures alone.
Plan plan_task(const Task& task, const QueueOptions& options);

/// Runs one chunk as thread number `thread`, of a task that `scatter` has begun.
void run_chunk(const Task& task, const Plan& plan, std::uint32_t chunk, Scatter& scatter,
               std::size_t thread);

/// Follows the last chunk. The chunks kept threads busy for `time` in all.
void finish_chunks(const Task& task, const Plan& plan, Clock::duration time);

/// Does all of a task on this thread.
void run_alone(const Task& task, const Plan& plan, Scatter& scatter);

}  // namespace kiln::cpu

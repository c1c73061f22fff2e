#include "backends/cpu/chunking.hpp"

#include <algorithm>
#include <array>

namespace kiln::cpu {
namespace {

// Rough speeds, which only have to tell microseconds from milliseconds.
constexpr double kNanosecondsPerInstruction = 0.25;
constexpr double kNanosecondsPerByte = 0.05;
// A launch with no loops and at most this many instructions is small without being timed.
constexpr double kSurelySmallInstructions = 32768;
constexpr double kUnknownNanoseconds = 1e18;

// Chunks are short enough to even out the threads, and long enough to hide the cost of taking one.
constexpr double kChunkNanoseconds = 2500;
constexpr double kLaunchChunksPerThread = 32;
constexpr double kCopyChunksPerThread = 4;
constexpr double kMaxRepeatableChunks = 1024;
constexpr double kRepeatableChunksWithLoops = 64;

double instructions(const Task& task) {
  return static_cast<double>(task.items()) * std::max(task.entry->code.item_cost, 1U);
}

bool is_surely_small(const Task& task) {
  return task.entry->code.has_loops == 0 && instructions(task) <= kSurelySmallInstructions;
}

double expected_nanoseconds(const Task& task) {
  const auto items = static_cast<double>(task.items());
  if (task.kind == Task::Kind::call) return kUnknownNanoseconds;
  if (task.entry == nullptr) return items * task.item_bytes * kNanosecondsPerByte;
  if (is_surely_small(task)) return 0;
  const float measured = task.entry->item_nanoseconds.load(std::memory_order_relaxed);
  if (measured > 0) return items * measured;
  if (task.entry->code.has_loops != 0) return kUnknownNanoseconds;
  return instructions(task) * kNanosecondsPerInstruction;
}

double repeatable_chunks(const Task& task) {
  const double least = task.entry->code.has_loops != 0 ? kRepeatableChunksWithLoops : 1;
  return std::clamp(instructions(task) / kSurelySmallInstructions, least, kMaxRepeatableChunks);
}

// Equally many for each thread where possible, so that the threads' shares stay where they were
// in the last launch, and in their caches.
double balanced_chunks(const Task& task, double nanoseconds, int threads) {
  const double most = task.entry != nullptr ? kLaunchChunksPerThread : kCopyChunksPerThread;
  const auto wanted = static_cast<int>(
      std::min({nanoseconds / kChunkNanoseconds, most * threads, double{kMaxChunks}}));
  return wanted > threads ? wanted - (wanted % threads) : wanted;
}

void cut(const Task& task, double wanted, Plan& plan) {
  const std::int64_t chunks = std::clamp<std::int64_t>(static_cast<int>(wanted), 1, task.items());
  plan.chunks = static_cast<std::uint32_t>(chunks);
  if (chunks == 1) return;
  const std::int64_t chunk_items = task.items() / chunks;
  if (task.entry == nullptr) {
    plan.grain = chunk_items >= kPageBytes ? kPageBytes : 1;
  } else if (task.row_items > 1 && chunk_items >= task.row_items) {
    plan.grain = task.row_items;
  } else if (chunk_items >= kVectorItems) {
    plan.grain = kVectorItems;
  }
}

// Streaming moves the start of a row's vectors, and with it the order of a sum.
bool outgrows_cache(const Task& task, const QueueOptions& options) {
  if (task.entry == nullptr || (options.repeatable && task.reduces())) return false;
  return static_cast<double>(task.items()) * task.entry->code.streamed_bytes >
         static_cast<double>(options.cached_output_bytes);
}

}  // namespace

std::int64_t Plan::edge(const Task& task, std::uint32_t chunk) const {
  if (chunk == 0) return task.first;
  if (chunk == chunks) return task.last;
  // This is grains * chunk / chunks, in a form that cannot overflow.
  const std::int64_t grains = task.items() / grain;
  const std::int64_t before = (grains / chunks * chunk) + (grains % chunks * chunk / chunks);
  return ((task.first / grain) + before) * grain;
}

Plan plan_task(const Task& task, const QueueOptions& options) {
  Plan plan;
  if (task.kind == Task::Kind::host) {  // Each may wait for the others, so needs its own thread.
    plan.small = false;
    plan.chunks = static_cast<std::uint32_t>(
        std::min<std::int64_t>(task.items(), std::max<std::int64_t>(kMaxChunks, options.threads)));
    return plan;
  }
  double nanoseconds = 0;
  if (options.threads > 1) {
    nanoseconds = expected_nanoseconds(task);
    if (nanoseconds != kUnknownNanoseconds) plan.nanoseconds = nanoseconds;
    plan.small = nanoseconds <= static_cast<double>(kSmallTime.count());
    plan.timed = task.entry != nullptr && !is_surely_small(task);
  }
  if (outgrows_cache(task, options)) {
    plan.outgrows_cache = plan.timed = true;
    plan.streams = task.entry->streaming.streams();
  }
  if (options.repeatable && task.reduces()) {
    cut(task, repeatable_chunks(task), plan);
  } else if (!plan.small) {
    cut(task, balanced_chunks(task, nanoseconds, options.threads), plan);
  }
  return plan;
}

void run_chunk(const Task& task, const Plan& plan, std::uint32_t chunk, Scatter& scatter,
               std::size_t thread) {
  std::array<std::int64_t, device_abi::kMaxAccumulatedViews> shifts;
  device_abi::CpuMode mode = plan.streams ? device_abi::kStream : 0;
  if (task.entry != nullptr) mode |= scatter.enter(thread, shifts.data());
  task.run(plan.edge(task, chunk), plan.edge(task, chunk + 1), chunk, mode, shifts.data());
}

void finish_chunks(const Task& task, const Plan& plan, Clock::duration time) {
  if (plan.timed) task.entry->record_time(task.items(), time);
  if (plan.outgrows_cache) task.entry->streaming.record(nanoseconds_each(task.items(), time));
  task.finish(plan.chunks);
}

void run_alone(const Task& task, const Plan& plan, Scatter& scatter) {
  const Clock::time_point start = plan.timed ? Clock::now() : Clock::time_point{};
  scatter.begin_alone(task);
  for (std::uint32_t chunk = 0; chunk < plan.chunks; ++chunk) {
    run_chunk(task, plan, chunk, scatter, 0);
  }
  finish_chunks(task, plan, plan.timed ? Clock::now() - start : Clock::duration{});
}

}  // namespace kiln::cpu

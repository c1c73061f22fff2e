// Decides which threads of a launch can do without atomics, and keeps their private copies.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backends/cpu/accumulation.hpp"
#include "backends/cpu/mapping.hpp"
#include "backends/cpu/task.hpp"

namespace kiln::cpu {

/// It serves one launch at a time: a begin, then enter() before each chunk, then the merge task.
class Scatter {
 public:
  /// All copies together never take more than `budget_bytes`.
  Scatter(int threads, std::uint64_t budget_bytes);

  /// Plans a task that one thread runs.
  void begin_alone(const Task& task);
  /// Plans a task that `busy` threads are expected to share, and to take `nanoseconds` over in all.
  void begin_shared(const Task& task, int busy, double nanoseconds);
  bool has_copies() const { return copied_count_ != 0; }

  /// Fills in a shift for each accumulated view, and returns the thread's mode. Its first call
  /// clears the thread's copies, so one that never takes part costs nothing.
  device_abi::CpuMode enter(std::size_t thread, std::int64_t* shifts);

  /// What is left to do after the last chunk, even of a launch that failed. Its items are lines.
  std::optional<Task> merge_task();
  void merge(std::int64_t first, std::int64_t last) const;

  /// Any thread may ask.
  std::uint64_t held_bytes() const { return held_bytes_.load(std::memory_order_relaxed); }
  /// Between launches only. Returns the bytes that were held.
  std::uint64_t release();

 private:
  // Threads from `first_thread` on have one copy each, as far as the copies go.
  struct CopiedView {
    std::uint32_t position = 0;  // Among the entry's accumulated views.
    Accumulator accumulator;
    std::byte* original = nullptr;  // The line in which its lowest byte lies.
    std::size_t lines = 0;
    std::size_t first_thread = 0;
    std::size_t copies = 0;
    std::size_t offset = 0;  // Of its first copy in the memory.

    std::size_t copy_bytes() const;
  };

  std::span<CopiedView> copied() { return {copied_.data(), copied_count_}; }
  std::span<const CopiedView> copied() const { return {copied_.data(), copied_count_}; }

  void choose_views(const Task& task, int busy, double nanoseconds);
  std::uint64_t share_budget();
  bool hold(std::uint64_t bytes);
  std::byte* copy_of(const CopiedView& view, std::size_t thread) const;
  void merge_lines(const CopiedView& view, std::size_t first, std::size_t count) const;

  const std::uint64_t budget_bytes_;
  Mapping memory_;
  std::atomic<std::uint64_t> held_bytes_{0};

  device_abi::CpuMode mode_ = 0;  // What holds for every thread.
  std::uint32_t view_count_ = 0;
  std::size_t copied_count_ = 0;
  std::array<CopiedView, device_abi::kMaxAccumulatedViews> copied_;
  std::vector<std::uint8_t> entered_;  // For each thread.
};

}  // namespace kiln::cpu

// What the profilers report.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <kiln/export.hpp>
#include <kiln/memory_stats.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// A copy is any transfer or zeroing, and a compile is of a source or of a variant.
enum class ProfileEventKind : std::uint8_t { launch, copy, compile };

/// One piece of finished work.
struct ProfileEvent {
  ProfileEventKind kind = ProfileEventKind::launch;
  std::string name;                   ///< A kernel's or a module's, or such as "upload".
  std::chrono::nanoseconds start{0};  ///< Since profiling began.
  std::chrono::nanoseconds duration{0};
  std::uint64_t amount = 0;  ///< A launch's work items, or a copy's bytes.
};

/// The launches of all kernels of one name.
struct KernelProfile {
  std::string name;
  std::uint64_t count = 0;
  std::chrono::nanoseconds total{0};
  std::chrono::nanoseconds min{0};
  std::chrono::nanoseconds max{0};
};

/// Connects a profiler of the caller's own. Calls come from the threads that use the executor,
/// with no lock held.
class KILN_API ProfilerHook {
 public:
  virtual ~ProfilerHook();

  /// A pair of these surrounds each submission and compile, on the thread that makes it.
  virtual void on_begin(ProfileEventKind kind, std::string_view name) noexcept;
  virtual void on_end(ProfileEventKind kind, std::string_view name) noexcept;

  /// Reports timed work, at the first wait after it ended at the latest.
  virtual void on_event(const ProfileEvent& event) noexcept;
};

/// What Executor::start_profiling() keeps, and whom it tells.
struct ProfilerOptions {
  /// The trace keeps the first events up to this many. The per-kernel figures count them all.
  std::size_t max_events = 100'000;
  std::shared_ptr<ProfilerHook> hook;
};

/// What an executor did while it was profiled.
struct KILN_API Profile {
  std::string device;
  std::vector<KernelProfile> kernels;  ///< The largest total first.
  std::vector<ProfileEvent> events;
  std::uint64_t dropped_events = 0;  ///< Those past ProfilerOptions::max_events.

  /// The kernels as a table.
  std::string to_string() const;
  /// The events in Chrome's trace format, which Perfetto opens.
  std::string to_trace_json() const;
  /// Writes that to a file, or throws io.
  void save_trace(const std::string& path) const;
};

/// One live allocation, by the type and shape that it was made with.
struct AllocationReport {
  std::string description;  ///< Such as "float32[512, 512]".
  std::uint64_t bytes = 0;
  bool borrowed = false;  ///< Wrapped or imported, and so not counted in MemoryStats.
};

/// The memory of one level of a field.
struct LevelReport {
  std::string description;  ///< Such as "pointer[64, 64]".
  /// The blocks or chunks of a pointer or dynamic level: those that are active, the most that have
  /// been, and those that its pool can hold. They are 0 for other levels.
  std::uint64_t active = 0;
  std::uint64_t allocated = 0;
  std::uint64_t capacity = 0;
  std::uint64_t used_bytes = 0;      ///< By the allocated ones, or by the level's list of entries.
  std::uint64_t reserved_bytes = 0;  ///< Only address space, where memory is committed on touch.
};

/// The memory of one field.
struct FieldReport {
  std::string description;       ///< Such as "float32[512, 512]".
  std::uint64_t root_bytes = 0;  ///< The levels down to the first pointers, and the bookkeeping.
  std::vector<LevelReport> levels;
};

/// Where an executor's memory is.
struct KILN_API MemoryReport {
  MemoryStats device;
  MemoryStats staging;                        ///< Host memory for transfers.
  std::vector<AllocationReport> allocations;  ///< The largest first.
  std::vector<FieldReport> fields;            ///< The oldest first.
  std::uint64_t scratch_bytes = 0;  ///< The device's own, such as CPU threads' private copies.

  /// A summary, and a table of the allocations with equal ones counted together, and the fields.
  std::string to_string() const;
};

}  // namespace kiln

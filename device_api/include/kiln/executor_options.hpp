#pragma once

#include <chrono>
#include <cstdint>
#include <kiln/cache_options.hpp>
#include <optional>

namespace kiln {

/// How an executor takes memory from its device. By default it starts small and grows.
struct MemoryOptions {
  /// If not 0, takes this much at the start, rounded up to 256 bytes, and never more.
  std::uint64_t arena_bytes = 0;
  std::uint64_t limit_bytes = 0;  ///< If not 0, never holds more than this.
};

/// The settings of an executor. Its back end gets them too, and heeds those that apply to it.
struct ExecutorOptions {
  /// CPU threads, the caller included. 0 means KILN_THREADS, or else all that affinity and cgroup
  /// limits allow, shared out among the ranks of an MPI job on this machine.
  int threads = 0;
  /// How long an idle CPU thread looks for work before it sleeps.
  std::chrono::microseconds spin_time{200};
  /// Sum, Min and Max give the same bits on every run on a device, whatever the thread count.
  bool repeatable = false;
  /// A CUstream or hipStream_t to queue on, in place of a new one. It must belong to the device and
  /// outlive the executor. Null is the driver's default stream.
  std::optional<void*> stream;
  /// The most memory that all CPU threads together take for private copies of the tensors that a
  /// launch accumulates into. Threads that it leaves without a copy use atomics.
  std::uint64_t max_scatter_bytes = std::uint64_t{256} << 20U;
  /// For compiled kernels, and for what a driver makes of them.
  CacheOptions cache;
  MemoryOptions memory;
  /// The most specialisations of one kernel. Past it, launches use more general code.
  int max_variants = 16;
  /// Holds what KILN_PRINT reports between two waits: 8 bytes per print and 8 per value.
  std::uint64_t print_buffer_bytes = std::uint64_t{256} * 1024;
};

}  // namespace kiln

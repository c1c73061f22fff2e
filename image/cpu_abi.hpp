// What the compiler's CPU target and the CPU back end agree on.
#pragma once

#include <cstdint>
#include <string_view>

namespace kiln::abi {

/// A Target feature of this prefix, followed by HostCpu::fingerprint, asks for that exact model.
inline constexpr std::string_view kCpuModelFeature = "cpu=";

/// The most stack that a work item's local variables may take, on every device.
inline constexpr std::uint64_t kMaxLocalBytes = std::uint64_t{64} * 1024;

/// The constant that an Entry's symbol names in a CPU image.
struct CpuEntry {
  /// Runs items [first, last), which must not be empty, numbered in row-major order over the
  /// header's extents. It writes their reductions to `partial`. It returns at once if the result
  /// buffer holds a failure, and stops at its own first. `arguments` is aligned to 8 bytes.
  void (*run)(const void* arguments, std::int64_t first, std::int64_t last, void* partial);

  /// Combines `count` partials, in order, into the launch's reduction targets. It does nothing
  /// after a failure. Null where `partial_bytes` is 0.
  void (*finish)(const void* arguments, const void* partials, std::int64_t count);

  /// The size of a partial, and the distance between two. Both size and address are multiples of 8.
  std::uint64_t partial_bytes;

  /// Roughly the instructions that one item runs, if each of its loops ran a few times.
  std::uint32_t item_cost;

  /// Nonzero if an item has loops, so that `item_cost` is no upper bound.
  std::uint32_t has_loops;
};

}  // namespace kiln::abi

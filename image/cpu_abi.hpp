// What the compiler's CPU target and the CPU back end agree on.
#pragma once

#include <cstdint>
#include <string_view>

namespace kiln::device_abi {

/// A Target feature of this prefix, followed by HostCpu::fingerprint, asks for that exact model.
inline constexpr std::string_view kCpuModelFeature = "cpu=";

/// The most stack that a work item's local variables may take, on every device.
inline constexpr std::uint64_t kMaxLocalBytes = std::uint64_t{64} * 1024;

/// The most stack that a group's Shared arrays may take, and that its items may keep across a
/// barrier.
inline constexpr std::uint64_t kCpuMaxSharedBytes = std::uint64_t{256} * 1024;
inline constexpr std::uint64_t kCpuMaxKeptBytes = std::uint64_t{512} * 1024;

/// How one call of CpuEntry::run may treat memory. Code is right with any bit cleared, but for
/// kResume. Bit N, below kMaxAccumulatedViews, says that no other thread touches what accumulated
/// view N points to, so that it needs no atomics.
using CpuMode = std::uint64_t;
inline constexpr std::uint32_t kMaxAccumulatedViews = 61;
/// No other thread touches any of the launch's memory.
inline constexpr CpuMode kAlone = CpuMode{1} << 61U;
/// Outputs should bypass the caches.
inline constexpr CpuMode kStream = CpuMode{1} << 62U;
/// Reductions go on from what the partial holds.
inline constexpr CpuMode kResume = CpuMode{1} << 63U;

/// The one way in which items accumulate into a view, without ever learning what it holds.
enum class Accumulation : std::uint8_t {
  add,
  signed_min,
  signed_max,
  unsigned_min,
  unsigned_max,
  bit_and,
  bit_or,
  bit_xor,
  float_add,
  float_min,
  float_max,
};

/// A view that items only accumulate into, and that overlaps no other argument.
struct AccumulatedView {
  std::uint32_t offset;  ///< Of its slot in the argument block.
  std::uint32_t element_bytes;
  std::uint32_t certain_updates;  ///< How many numbers every item updates, at the least.
  std::uint8_t rank;
  Accumulation accumulation;
  std::uint16_t number_bytes;  ///< 4 or 8.
};

/// The constant that an Entry's symbol names in a CPU image.
struct CpuEntry {
  /// Runs items [first, last), which must not be empty, numbered in row-major order over the
  /// header's extents, and box after box in a listed launch. It writes their reductions to
  /// `partial`. It returns at once if the result buffer holds a failure, and stops at its own
  /// first. `arguments` is aligned to 8 bytes.
  ///
  /// A whole group counts as one item. In a listed launch it does not, and the call runs the groups
  /// whose first items it is given.
  ///
  /// `shifts` has a number of bytes to add to the address of each accumulated view, which points a
  /// thread at a copy of its own.
  void (*run)(const void* arguments, std::int64_t first, std::int64_t last, void* partial,
              CpuMode mode, const std::int64_t* shifts);

  /// Combines `count` partials, in order, into the launch's reduction targets. It does nothing
  /// after a failure. Null where `partial_bytes` is 0.
  void (*finish)(const void* arguments, const void* partials, std::int64_t count);

  /// The size of a partial, and the distance between two. Both size and address are multiples of 8.
  std::uint64_t partial_bytes;

  /// Roughly the instructions that one item runs, if each of its loops ran a few times.
  std::uint32_t item_cost;

  /// Nonzero if an item has loops, so that `item_cost` is no upper bound.
  std::uint32_t has_loops;

  const AccumulatedView* accumulated_views;
  std::uint32_t accumulated_view_count;

  /// The bytes that each item writes past the caches under kStream.
  std::uint32_t streamed_bytes;

  /// Where items read their neighbours' data along an axis before the last: the first such axis,
  /// and the bytes that one item's place keeps in use from one step along it to the next. Else 0
  /// bytes.
  std::uint32_t stencil_axis;
  std::uint32_t stencil_bytes;
};

}  // namespace kiln::device_abi

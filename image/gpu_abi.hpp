// What the compiler's CUDA and AMD targets and their back ends agree on.
//
// An Entry's symbol names a kernel with one by-value parameter, aligned to 8 bytes: a GpuLaunch,
// followed by the argument block without its LaunchHeader if passes_by_value() says that it fits.
//
// Threads map to the last axis along x, to the axis before it along y, and to the one or two before
// that, in row-major order, along z. Blocks may have any shape of whole waves, up to
// kGpuMaxBlockThreads; threads past the extents run no item. A kernel with no index runs its item
// on the first thread. The back end cuts a range that the grid cannot cover into pieces, each with
// its own origin and extents, so that every extent, and the count along z, is below 2^31.
//
// A kernel with reductions steps over the range by the grid's size on every axis, so any grid
// covers it. Other kernels run one item per thread.
//
// A listed launch has one piece, with blocks and a grid along x alone. It numbers the items of all
// its boxes in a row, and steps over them by the grid's size.
//
// A kernel with a Group runs each group as one block, of Entry::group_items threads along x. All
// that is said above of threads and items then holds of blocks and groups.
#pragma once

#include <cstdint>
#include <kiln/kernel/abi.hpp>
#include <string_view>

namespace kiln::device_abi {

struct GpuLaunch {
  /// The device address of the whole argument block, where it does not travel by value.
  std::uint64_t arguments;
  /// 0 to combine reductions by one atomic per block. Otherwise the device address of one partial
  /// per block, in row-major order over (z, y, x), and the finish kernel must run next.
  std::uint64_t partials;
  /// Read in place of the argument block's own, so that pieces of a launch can share one block.
  LaunchHeader header;
};

/// The lowest limit on a kernel's parameters among the drivers.
inline constexpr std::uint64_t kGpuMaxParameterBytes = 1024;

constexpr bool passes_by_value(std::uint64_t argument_bytes) {
  return sizeof(GpuLaunch) - sizeof(LaunchHeader) + argument_bytes <= kGpuMaxParameterBytes;
}

inline constexpr std::uint32_t kGpuMaxBlockThreads = 256;

/// The shared memory that a block can have on every chip of a vendor.
inline constexpr std::uint64_t kNvidiaMaxSharedBytes = std::uint64_t{48} * 1024;
inline constexpr std::uint64_t kAmdMaxSharedBytes = std::uint64_t{64} * 1024;

/// An entry whose `partial_bytes` is not 0 has a second kernel, named with this suffix. It has the
/// same parameter, with the number of partials in `header.extent[0]`, and runs as one block of
/// kGpuMaxBlockThreads along x. It combines them in a fixed order into the reductions' targets.
inline constexpr std::string_view kGpuFinishSuffix = "_finish";

/// Code objects are version 5 with this Target feature, which HIP 6 and later have, and else 4.
inline constexpr std::string_view kAmdCodeObject5Feature = "code-object-v5";

}  // namespace kiln::device_abi

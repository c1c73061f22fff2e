// What a device's queue runs. Commands are plain data that name memory by slab and offset, so they
// can be recorded or sent to another machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>

namespace kiln {

/// Handles that a device gives out. Their values mean something to that device alone.
enum class SlabId : std::uint64_t {};
enum class ImageId : std::uint64_t {};
enum class SequenceId : std::uint64_t {};
enum class TimestampId : std::uint64_t {};

/// A point in a device's queue. A later point never has a smaller value, and 0 is always reached.
enum class MarkId : std::uint64_t {};

/// A byte of a device's memory.
struct Location {
  SlabId slab{};
  std::uint64_t offset = 0;
};

/// Asks the device to write the 64-bit address of `location` into the argument block.
struct Binding {
  std::uint32_t argument_offset = 0;
  Location location;
};

/// Makes a launch listed: it runs its extents as many times as a number in device memory says when
/// its turn comes, which can be 0. See device_abi::ListEntry.
struct ListCount {
  Location location;       ///< Of 32 bits, which do not change during the launch.
  std::uint32_t most = 0;  ///< What it is not expected to exceed. It only sizes a grid.
};

/// Runs one entry of an image over a range that is not empty.
struct LaunchCommand {
  ImageId image{};
  std::uint32_t entry = 0;  ///< A position in Image::entries.
  int rank = 0;             ///< Of the kernel's index.
  /// A device_abi::LaunchHeader, which holds the range, and then the kernel's arguments.
  std::span<const std::byte> arguments;
  std::span<const Binding> bindings;
  std::optional<ListCount> count;
};

/// Copies between ranges that do not overlap. Either can be in a staging slab.
struct CopyCommand {
  Location to;
  Location from;
  std::uint64_t bytes = 0;
};

/// Sets a range of bytes to zero.
struct ZeroCommand {
  Location to;
  std::uint64_t bytes = 0;
};

/// A launch does nothing while the result buffer holds a failure. Copies and zeroing always run.
using Command = std::variant<LaunchCommand, CopyCommand, ZeroCommand>;

}  // namespace kiln

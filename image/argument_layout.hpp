// Where a launch's arguments lie in its argument block, on every device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/signature.hpp>
#include <string>
#include <vector>

namespace kiln {

/// The bytes of the words that an argument block is made of.
inline constexpr std::size_t kWord = 8;

/// The largest argument block, header included.
inline constexpr std::uint32_t kMaxArgumentBytes = 16384;

inline constexpr std::uint32_t kFieldWords = 3;

/// A parameter that is no pack, or such a member of one. At `offset`, a multiple of 8, lies:
///   value, constant:  the value's bytes
///   view:             a 64-bit address, `rank` extents, then `rank` strides in bytes
///   field:            the addresses of its device_abi::FieldState, PoolPlaces and FieldLayout
///   sum, min, max:    the 64-bit address of the value to combine into
struct Slot {
  std::string path;  ///< Such as "grid", "state.velocity" or "fields[3]".
  ParameterKind kind = ParameterKind::value;
  ElementType element;
  int rank = 0;
  bool writable = false;
  std::uint32_t offset = 0;
  bool activates = false;
  bool deactivates = false;

  /// What Variant::aligned adds for a view: a number of bytes, or 0 if its type promises as much.
  std::uint64_t gained_alignment() const;

  /// Whether it is a view or a field.
  bool is_window() const { return kind == ParameterKind::view || kind == ParameterKind::field; }
  bool is_reduction() const {
    return kind == ParameterKind::sum || kind == ParameterKind::min || kind == ParameterKind::max;
  }
};

/// A device_abi::LaunchHeader, the slots in depth-first order, then the address of the return
/// value.
///
/// For a kernel with a Group, the header counts groups from 0, and the range follows the slots: its
/// beginning on each axis, and then its end on each. A listed launch of one has rank 1, and its
/// count is the range's end.
struct ArgumentLayout {
  std::vector<Slot> slots;
  std::uint32_t result_offset = 0;  ///< Only for a kernel that returns a value.
  std::uint32_t range_offset = 0;   ///< Only for a kernel with a Group.
  std::uint32_t size = 0;

  bool gains_from_alignment() const;
};

/// Throws if the block would be larger than kMaxArgumentBytes.
ArgumentLayout lay_out_arguments(const Signature& signature);

}  // namespace kiln

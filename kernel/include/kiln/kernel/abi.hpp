// The memory layouts that the host, the compiler and running kernels agree on. Only back ends
// need them.
#pragma once

#include <cstdint>

// Not `abi`, which after `using namespace kiln` would clash with that of <cxxabi.h>.
namespace kiln::device_abi {

inline constexpr int kMaxRank = 4;

inline constexpr int kMaxGroupRank = 3;
/// No device has larger groups.
inline constexpr int kMaxGroupItems = 1024;
/// Of every Shared array, in bytes.
inline constexpr int kSharedAlignment = 16;

/// How a group combines one number from each of its items.
struct Combination {
  enum Kind : std::uint8_t { sum, min, max };

  Kind kind;
  int bytes;  ///< 4 or 8.
  bool is_float;
  bool is_signed;

  constexpr int code() const {
    return kind | (bytes == 8 ? 4 : 0) | (is_float ? 8 : 0) | (is_signed ? 16 : 0);
  }
  static constexpr Combination of(unsigned code) {
    return {static_cast<Kind>(code & 3U), (code & 4U) != 0 ? 8 : 4, (code & 8U) != 0,
            (code & 16U) != 0};
  }
};

/// The most 64-bit words that one KILN_ASSERT or KILN_PRINT can carry.
inline constexpr int kMaxReportWords = 32;

/// The label of a view that is no kernel parameter. A parameter's label is its slot number.
inline constexpr std::int64_t kNoLabel = -1;

/// The start of every launch's argument block. The kernel's slots follow it.
struct LaunchHeader {
  std::uint64_t results;    ///< Device address of the executor's ResultBuffer.
  std::uint64_t ticket;     ///< Chosen by the host; a failure copies it to say which launch it was.
  std::uint64_t site_base;  ///< Added to the kernel's own site numbers, to make them unique.
  std::int64_t origin[kMaxRank];  ///< First index on each axis.
  std::int64_t extent[kMaxRank];  ///< Items on each axis; 1 on axes past the kernel's rank.
};

/// A listed launch runs its extents, as a box, once for each entry of a list in device memory. In
/// place of an origin, its header has the address of the 32-bit count of entries, and the address
/// of the list's address. Where that is 0, the boxes follow each other along axis 0.
inline constexpr int kCountOrigin = 0;
inline constexpr int kListOrigin = 1;

struct ListEntry {
  std::int32_t at[kMaxRank];  ///< The box's first index, with its last axis in the last place.
  /// Bit i says whether the box has the items at i along its last axis. A box that is wider than
  /// 32 has them all.
  std::uint32_t mask;
  // The rest is for the list's field.
  std::uint32_t node;    ///< The node that holds what lies below the entry.
  std::uint32_t index;   ///< Among its level's entries, in the node that holds those.
  std::uint32_t parent;  ///< That node, if it is not `node`.
};

/// The part of the result buffer that every wait reads.
struct ResultStatus {
  std::uint32_t failed;  ///< Claimed by compare-and-swap. While it is set, launches do nothing.
  std::uint32_t reserved;
  std::uint64_t print_words;  ///< Words that prints asked for, which can exceed the capacity.
};

/// One per executor, followed in memory by `print_capacity` words of log.
///
/// A print adds its size to `print_words` and, if it fits, writes its site and then its words.
/// The one that straddles the end writes kEndOfPrints in place of a site.
struct ResultBuffer {
  ResultStatus status;
  std::uint64_t print_capacity;
  /// 0, or the address of a ResultStatus in the host's memory. Whoever makes a member of `status`
  /// other than 0 does the same to that one's, so a wait with nothing to report needs no copy.
  std::uint64_t alarm;
  std::uint64_t ticket;
  std::uint64_t site;
  std::int64_t item[kMaxRank];
  std::uint64_t words[kMaxReportWords];
};

inline constexpr std::uint64_t kEndOfPrints = ~std::uint64_t{0};

}  // namespace kiln::device_abi

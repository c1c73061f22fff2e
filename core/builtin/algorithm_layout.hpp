// What the kernels of scan and sort, and the host code that launches them, agree on.
#pragma once

#include <cstdint>

namespace kiln::algorithms {

/// A sort moves its keys once for each digit, from the lowest.
inline constexpr int kDigitBits = 8;
inline constexpr int kDigits = 1 << kDigitBits;

/// Every Vulkan device has groups this large.
inline constexpr int kGroupItems = 128;
/// What a group's item takes of a tile. It is odd, so that items use different banks of memory.
inline constexpr int kItemElements = 11;
inline constexpr int kTileElements = kGroupItems * kItemElements;

enum class KeyKind : std::uint32_t { unsigned_int, signed_int, floating };

/// What one pass of a sort moves with the keys.
enum class Payload : std::uint32_t { none, values, positions };

}  // namespace kiln::algorithms

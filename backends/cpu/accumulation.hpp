// The arithmetic of private copies: clearing one, and merging it into other memory.
#pragma once

#include <cstddef>

#include "image/cpu_abi.hpp"

namespace kiln::cpu {

inline constexpr std::size_t kLineBytes = 64;

/// Each function takes whole, aligned lines. A merge neither reads nor writes the numbers of `into`
/// that were left as cleared in `from`, so those need not exist, or may be in use elsewhere.
struct Accumulator {
  void (*clear)(std::byte* copy, std::size_t lines) = nullptr;
  void (*merge)(std::byte* into, const std::byte* from, std::size_t lines) = nullptr;
};

/// Null functions for an accumulation that is not known.
Accumulator accumulator_for(const device_abi::AccumulatedView& view);

}  // namespace kiln::cpu

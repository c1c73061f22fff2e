// What the host and the kernels share. The unit of length is the search radius.
#pragma once

#include <cstdint>
#include <kiln/kernel.hpp>

namespace neighbours {

using Vec2 = kiln::Vec<float, 2>;

/// The rings of equal area into which a histogram divides the search radius.
inline constexpr int kRings = 10;
using Histogram = kiln::Vec<std::int32_t, kRings>;

struct Disc {
  Vec2 centre;
  float radius;

  bool contains(Vec2 position) const { return squared_norm(position - centre) < radius * radius; }
  /// The part whose particles have all their neighbours inside.
  Disc interior() const { return {centre, radius - 1}; }
};

}  // namespace neighbours

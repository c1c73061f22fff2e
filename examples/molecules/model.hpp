// What the host and the kernels share. Units are those of the Lennard-Jones potential: an atom's
// mass, its diameter and the depth of its well are 1.
#pragma once

#include <cmath>
#include <kiln/kernel.hpp>

namespace molecules {

using Vec2 = kiln::Vec<float, 2>;

inline constexpr float kTimeStep = 0.004f;
inline constexpr float kCutoff = 2.5f;
/// A cell of crystal then has about as many atoms as a group has items.
inline constexpr float kCellSide = 5;
inline constexpr int kGroupItems = 32;

struct Atom {
  Vec2 position;
  Vec2 velocity;
};

/// A periodic square of whole cells.
struct Box {
  int cells;  ///< Along a side. At least 3.

  float side() const { return kCellSide * static_cast<float>(cells); }
  /// The shortest of the offsets that lead to the same place.
  Vec2 shortest(Vec2 offset) const {
    for (float& part : offset.v) part -= side() * std::rint(part / side());
    return offset;
  }
};

struct Interaction {
  float energy;
  float push;  ///< The force, over the distance.
};

/// Of two atoms within the cutoff. The energy is bent so that it and the force both end at zero.
inline Interaction interact(float squared_distance) {
  const auto plain = [](float squared) {
    const float inverse = 1 / squared;
    const float sixth = inverse * inverse * inverse;
    return Interaction{4 * sixth * (sixth - 1), 24 * sixth * (2 * sixth - 1) * inverse};
  };
  const Interaction here = plain(squared_distance);
  const Interaction edge = plain(kCutoff * kCutoff);
  return {here.energy - edge.energy + edge.push * (squared_distance - kCutoff * kCutoff) / 2,
          here.push - edge.push};
}

}  // namespace molecules

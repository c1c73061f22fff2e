// The structs and constants that the host and the kernels share. Units are metres and seconds.
#pragma once

#include <kiln/kernel.hpp>

namespace mpm2d {

using Vec2 = kiln::Vec<float, 2>;
using Mat2 = kiln::Mat<float, 2>;

// A column of water stands in the tank's left corner, and a round pillar in its way.
inline constexpr float kTankWidth = 1.6f;
inline constexpr float kTankHeight = 0.9f;
inline constexpr float kColumnWidth = 0.5f;
inline constexpr float kColumnHeight = 0.7f;
inline constexpr float kPillarX = 1.0f;
inline constexpr float kPillarY = 0.13f;
inline constexpr float kPillarRadius = 0.07f;

inline constexpr float kGravity = 9.8f;
/// Far below water's, which allows longer steps. The fluid's density is 1.
inline constexpr float kSoundSpeed = 18;
inline constexpr float kStiffness = kSoundSpeed * kSoundSpeed;

/// Grid nodes beyond each wall, for the particles that press against it.
inline constexpr int kBorder = 4;

struct Particle {
  Vec2 position;
  Vec2 velocity;
  Mat2 gradient;  ///< Of the velocity around it.
  float volume;   ///< As a share of its volume at rest.
};

struct Node {
  Vec2 motion;  ///< Momentum after the scatter, and velocity after the grid's update.
  float mass;
};

/// What follows from the number of particles.
struct Resolution {
  float cell;  ///< The grid's spacing.
  float time_step;
  float particle_mass;
};

}  // namespace mpm2d

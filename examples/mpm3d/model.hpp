// The structs and constants that the host and the kernels share. Units are metres and seconds.
#pragma once

#include <kiln/kernel.hpp>

namespace mpm3d {

using Vec3 = kiln::Vec<float, 3>;
using Mat3 = kiln::Mat<float, 3>;

// A rubber ring is thrown along x over a floor without friction, which is at z = 0.
inline constexpr float kRingRadius = 0.15f;
inline constexpr float kTubeRadius = 0.06f;
inline constexpr Vec3 kStart(-1.0f, 0.0f, 0.75f);
inline constexpr Vec3 kThrow(2.2f, 0.0f, 0.0f);
inline constexpr float kGravity = 9.8f;

// Lame's parameters, for a density of 1.
inline constexpr float kMu = 150;
inline constexpr float kLambda = 100;

/// Grid nodes beyond each wall, for the particles that press against it.
inline constexpr int kBorder = 4;

struct Particle {
  Vec3 position;
  Vec3 velocity;
  Mat3 gradient;     ///< Of the velocity around it.
  Mat3 deformation;  ///< From its shape at rest.
};

struct Node {
  Vec3 motion;  ///< Momentum after the scatter, and velocity after the grid's update.
  float mass;
};

/// What follows from the number of particles.
struct Resolution {
  float cell;  ///< The grid's spacing.
  float time_step;
  float particle_mass;
};

}  // namespace mpm3d

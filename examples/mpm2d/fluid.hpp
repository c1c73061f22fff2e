#pragma once

#include <cstdint>
#include <kiln/kiln.hpp>
#include <string>
#include <vector>

#include "model.hpp"

namespace mpm2d {

/// The quantities by which a simulation can be seen to obey physics.
struct Measurement {
  double mass_share;  ///< The mass on the grid, as a share of the particles'.
  double energy;      ///< Kinetic, elastic and potential.
  double overshoot;   ///< How far any particle is beyond a wall, in cells.
};

/// A dam break, on whatever device the executor has.
class Fluid {
 public:
  static constexpr int kFramesPerSecond = 60;
  static constexpr int kPictureWidth = 800;
  static constexpr int kPictureHeight = 450;

  Fluid(const kiln::Executor& executor, const std::string& kernel_path, int particle_count);

  int steps_per_frame() const { return steps_per_frame_; }

  /// Queues one frame's steps.
  void advance() const { frame_.replay(); }

  /// Waits, and measures the present state. The grid has no mass before the first frame.
  Measurement measure() const;

  /// Waits, and returns the picture's red, green and blue bytes, from the top row down.
  std::vector<std::uint8_t> draw() const;

 private:
  void step() const;
  kiln::Range all_particles() const { return particles_.shape(); }
  kiln::Range all_nodes() const { return grid_.shape(); }

  kiln::Executor executor_;
  kiln::Module kernels_;
  Resolution resolution_;
  int steps_per_frame_;
  kiln::Tensor particles_;
  kiln::Tensor grid_;
  kiln::Recording frame_;
};

}  // namespace mpm2d

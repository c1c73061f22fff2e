#pragma once

#include <cstdint>
#include <kiln/kiln.hpp>
#include <string>
#include <vector>

#include "model.hpp"

namespace mpm3d {

/// The quantities by which a simulation can be seen to obey physics.
struct Measurement {
  double mass_share;            ///< The mass on the grid, as a share of the particles'.
  double energy;                ///< Kinetic, elastic and potential.
  kiln::Vec<double, 3> centre;  ///< Of mass.
  double lowest;                ///< The least height of any particle.
};

/// A bouncing ring, on whatever device the executor has.
class Ring {
 public:
  static constexpr int kFramesPerSecond = 60;
  /// The nodes along a block's edge.
  static constexpr int kBlockNodes = 4;

  Ring(const kiln::Executor& executor, const std::string& kernel_path, int particle_count);

  const Resolution& resolution() const { return resolution_; }
  int steps_per_frame() const { return steps_per_frame_; }
  const kiln::SparseField& grid() const { return grid_; }

  /// Queues one frame's steps.
  void advance() const {
    for (int i = 0; i < steps_per_frame_; ++i) step_.replay();
  }

  // Each of these waits. The grid is empty before the first frame.
  Measurement measure() const;
  std::vector<Particle> particles() const { return particles_.to_vector<Particle>(); }
  /// The lowest corner of each active block.
  std::vector<Vec3> active_blocks() const;

 private:
  kiln::Executor executor_;
  kiln::Module kernels_;
  Resolution resolution_;
  int steps_per_frame_;
  kiln::Tensor particles_;
  kiln::SparseField grid_;
  kiln::Recording step_;
};

}  // namespace mpm3d

#pragma once

#include <string>
#include <vector>

#include "common/picture.hpp"
#include "model.hpp"

namespace mpm3d {

/// One picture of several moments, as a stroboscope would show them.
class Strobe {
 public:
  Strobe();

  /// Draws particles, coloured by their strain, and their shadows. They are in order round the
  /// ring.
  void add_particles(const std::vector<Particle>& particles, float cell);
  /// Draws the edges of cubes.
  void add_blocks(const std::vector<Vec3>& corners, float edge);

  void save(const std::string& path) const { picture_.save(path); }

 private:
  examples::Picture picture_;
};

}  // namespace mpm3d

#pragma once

#include <kiln/kiln.hpp>
#include <string>

#include "scene.hpp"

namespace molecules {

/// The atoms at one time, in the order of their cells.
struct Snapshot {
  std::vector<Atom> atoms;
  std::vector<float> energies;  ///< Each atom's half of the potential energy of its pairs.
};

class Dynamics {
 public:
  Dynamics(const kiln::Executor& executor, const std::string& kernel_path, const Scene& scene);

  /// Queues one step, which never waits for the host.
  void step() const { step_.replay(); }
  Snapshot snapshot() const { return {atoms_.to_vector<Atom>(), energies_.to_vector<float>()}; }

 private:
  kiln::Tensor atoms_;
  kiln::Tensor energies_;
  kiln::Recording step_;
};

}  // namespace molecules

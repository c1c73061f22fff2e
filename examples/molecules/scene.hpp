#pragma once

#include <vector>

#include "model.hpp"

namespace molecules {

/// Two round crystals that are about to collide, off centre.
struct Scene {
  /// With about that many atoms.
  explicit Scene(int count);

  Box box{};
  std::vector<Atom> atoms;
};

}  // namespace molecules

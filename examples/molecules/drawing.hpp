#pragma once

#include "common/picture.hpp"
#include "dynamics.hpp"

namespace molecules {

/// The snapshots side by side. An atom is blue within a crystal, and turns red as it loses its
/// bonds.
examples::Picture draw(const Box& box, const std::vector<Snapshot>& snapshots);

}  // namespace molecules

// Each check prints what it found, or throws.
#pragma once

#include "dynamics.hpp"

namespace molecules {

void check_momentum(const Snapshot& first, const Snapshot& last);
void check_energy(const Snapshot& first, const Snapshot& last);
/// Sums some atoms' energies over all other atoms, with no cells.
void check_by_brute_force(const Box& box, const Snapshot& snapshot);

}  // namespace molecules

// Each check prints what it found, or throws.
#pragma once

#include "scene.hpp"
#include "search.hpp"

namespace neighbours {

/// In an ideal gas, the pair correlation g(r) is 1 at every distance.
void check_gas(const Scene& scene, const Search& search);

/// A site of a hexagonal lattice has 6 neighbours at each of 1, sqrt(3) and 2 spacings.
void check_crystal(const Scene& scene, const Search& search);

/// Compares lists with those that testing every pair gives. A large scene is sampled.
void check_by_brute_force(const Scene& scene, const NeighbourLists& lists);

}  // namespace neighbours

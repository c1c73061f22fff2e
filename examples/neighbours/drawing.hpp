#pragma once

#include "common/picture.hpp"
#include "scene.hpp"
#include "search.hpp"

namespace neighbours {

/// Cells are lighter the longer their lists, and particles warmer the more neighbours they have.
/// Lines join a few particles to theirs.
examples::Picture draw(const Scene& scene, const Search& search, const NeighbourLists& lists);

}  // namespace neighbours

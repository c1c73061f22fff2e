// A neighbour search with cell lists. A cell is as wide as the search radius, so a particle's
// neighbours are all in the 3 x 3 cells around it.
#include <kiln/kernel.hpp>

#include "model.hpp"

using namespace kiln;
using namespace neighbours;

namespace {

Vec<int, 2> cell_of(Vec2 position) { return floor(position).cast<int>(); }

}  // namespace

/// The last axis of `cells` runs along each cell's list.
KILN_KERNEL void fill_cells(Index<1> i, View<const Vec2> positions, Field<int, 3> cells) {
  cells.append(cell_of(positions[i]), static_cast<int>(i));
}

KILN_KERNEL void find_pairs(Index<1> i, View<const Vec2> positions, Field<const int, 3> cells,
                            Field<int, 2> pairs) {
  const Vec2 position = positions[i];
  for (int a = -1; a <= 1; ++a) {
    for (int b = -1; b <= 1; ++b) {
      const Vec<int, 2> cell = cell_of(position) + Vec(a, b);
      const auto length = cells.length(cell);  // 0 where no particle is.
      for (int k = 0; k < length; ++k) {
        const int j = cells(cell[0], cell[1], k);
        if (j != i && squared_norm(positions[j] - position) < 1) pairs.append(i, j);
      }
    }
  }
}

/// For a launch over the active cells of `pairs`: an item for each neighbour of each particle.
KILN_KERNEL void count_pairs(Index<2> pair, View<const Vec2> positions, Field<const int, 2> pairs,
                             Disc region, Sum<Histogram> counts) {
  const Vec2 position = positions[pair[0]];
  if (!region.contains(position)) return;
  const float area_share = squared_norm(positions[pairs[pair]] - position);
  counts += Histogram::unit(static_cast<int>(area_share * kRings));
}

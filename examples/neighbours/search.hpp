#pragma once

#include <kiln/kiln.hpp>
#include <string>
#include <vector>

#include "model.hpp"

namespace neighbours {

/// For each particle, the numbers of its neighbours in rising order.
using NeighbourLists = std::vector<std::vector<int>>;

/// Finds all pairs of particles closer than 1, on whatever device the executor has.
class Search {
 public:
  Search(const kiln::Executor& executor, const std::string& kernel_path,
         const std::vector<Vec2>& positions);

  /// Queues a search.
  void run() const { search_.replay(); }

  // Each of these waits.
  NeighbourLists lists() const;
  /// The neighbours of the particles in a region, by their distance.
  Histogram histogram(const Disc& region) const;
  /// For each entry of a cell's list: the cell, and the place in the list.
  std::vector<kiln::Vec<int, 3>> entries() const;

 private:
  kiln::Executor executor_;
  kiln::Module kernels_;
  kiln::Tensor positions_;
  kiln::SparseField cells_;  ///< A list of particles for each cell.
  kiln::SparseField pairs_;  ///< A list of neighbours for each particle.
  kiln::Recording search_;
};

}  // namespace neighbours

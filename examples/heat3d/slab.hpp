#pragma once

#include <mpi.h>

#include <array>
#include <kiln/kiln.hpp>
#include <string>
#include <vector>

namespace heat3d {

/// One rank's planes of a cube of `size` cells a side. All ranks make the same calls.
class Slab {
 public:
  Slab(const kiln::Executor& executor, const std::string& kernels, int size, MPI_Comm ranks);

  void step();

  /// Among the cube's planes, from 0.
  int first_plane() const { return first_plane_; }
  int planes() const { return planes_; }

  /// The largest distance from the exact solution, over all ranks.
  double error() const;
  /// Writes the whole cube as doubles in row-major order, each rank its own part.
  void save(const std::string& path) const;

 private:
  /// Where the slab meets a neighbour's, or a wall.
  struct Side {
    int neighbour = MPI_PROC_NULL;
    int edge = 0;  ///< The plane that the neighbour needs.
    int halo = 0;  ///< The plane that it gives.
    std::vector<double> sent;
    std::vector<double> received;
    kiln::Mark is_read;
  };

  /// The cells of the planes from `begin` up to `end`, within the walls.
  kiln::Range cells(int begin, int end) const;
  void read_edges(const kiln::Tensor& heat);
  void exchange_halos(const kiln::Tensor& heat);

  kiln::Executor executor_;
  kiln::Module kernels_;
  MPI_Comm ranks_;
  int size_;
  int first_plane_ = 0;
  int planes_ = 0;
  int steps_ = 0;
  kiln::Tensor heat_;
  kiln::Tensor next_;
  std::array<Side, 2> sides_;
};

}  // namespace heat3d

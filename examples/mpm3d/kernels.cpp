// An elastic body by the moving least squares material point method (MLS-MPM), on a sparse grid.
// The scatter activates the blocks that it touches, and the grid's update visits only those.
#include <algorithm>
#include <cmath>
#include <kiln/kernel.hpp>

#include "model.hpp"

using namespace kiln;
using namespace mpm3d;

namespace {

/// Calls visit(node, weight, offset) for the 3 x 3 x 3 grid nodes around a position. The weights
/// are quadratic B-splines, and `offset` leads from the position to the node.
template <class Visit>
void for_nearby_nodes(Vec3 position, float cell, Visit visit) {
  const Vec3 in_cells = position / cell;
  const Vec<int, 3> corner = floor(in_cells - 0.5f).cast<int>();
  const Vec3 f = in_cells - corner.cast<float>();
  const Vec3 weights[] = {0.5f * (1.5f - f) * (1.5f - f), 0.75f - (f - 1) * (f - 1),
                          0.5f * (f - 0.5f) * (f - 0.5f)};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      for (int c = 0; c < 3; ++c) {
        visit(corner + Vec(a, b, c), weights[a][0] * weights[b][1] * weights[c][2],
              (Vec3(a, b, c) - f) * cell);
      }
    }
  }
}

// A neo-Hookean solid: its energy for each volume at rest, and its Kirchhoff stress.

float strain_energy(Mat3 f) {
  const float swell = std::log(determinant(f));
  return kMu / 2 * (squared_norm(f) - 3) - kMu * swell + kLambda / 2 * swell * swell;
}

Mat3 stress(Mat3 f) {
  return kMu * f * transpose(f) + (kLambda * std::log(determinant(f)) - kMu) * Mat3::identity();
}

}  // namespace

KILN_KERNEL void scatter(Index<1> i, View<const Particle> particles, Field<Node, 3> grid,
                         Resolution r) {
  const Particle p = particles[i];
  const Mat3 spread = p.gradient - r.time_step * 4 / (r.cell * r.cell) * stress(p.deformation);
  for_nearby_nodes(p.position, r.cell, [&](Vec<int, 3> at, float weight, Vec3 offset) {
    const float mass = weight * r.particle_mass;
    Node& node = grid.activate(at);
    atomic_add(node.motion, mass * (p.velocity + spread * offset));
    atomic_add(node.mass, mass);
  });
}

KILN_KERNEL void update_grid(Index<3> at, Field<Node, 3> grid, Resolution r) {
  const Node node = grid[at];
  if (node.mass <= 0) return;
  Vec3 velocity = node.motion / node.mass;
  velocity[2] -= r.time_step * kGravity;

  // The domain's faces are walls, and the lowest is the floor.
  for (int axis = 0; axis < 3; ++axis) {
    const auto low = grid.origin(axis) + kBorder;
    const auto high = grid.origin(axis) + grid.extent(axis) - 1 - kBorder;
    if (at[axis] <= low) velocity[axis] = std::max(velocity[axis], 0.0f);
    if (at[axis] >= high) velocity[axis] = std::min(velocity[axis], 0.0f);
  }
  grid[at].motion = velocity;
}

KILN_KERNEL void gather(Index<1> i, View<Particle> particles, Field<const Node, 3> grid,
                        Resolution r) {
  Particle p = particles[i];
  p.velocity = Vec3::zero();
  p.gradient = Mat3::zero();
  for_nearby_nodes(p.position, r.cell, [&](Vec<int, 3> at, float weight, Vec3 offset) {
    const Vec3 share = weight * grid[at].motion;
    p.velocity += share;
    p.gradient += outer(share, offset);
  });
  p.gradient *= 4 / (r.cell * r.cell);
  p.position += r.time_step * p.velocity;
  p.deformation += r.time_step * p.gradient * p.deformation;
  KILN_ASSERT(determinant(p.deformation) > 0, "particle {} was turned inside out", i[0]);
  particles[i] = p;
}

// Measurements.

KILN_KERNEL void weigh(Index<3> at, Field<const Node, 3> grid, Sum<double> mass) {
  mass += grid[at].mass;
}

KILN_KERNEL void measure(Index<1> i, View<const Particle> particles, Resolution r,
                         Sum<double> energy, Sum<Vec<double, 3>> positions, Min<float> lowest) {
  const Particle p = particles[i];
  const float kinetic = squared_norm(p.velocity) / 2;
  energy += r.particle_mass * (kinetic + strain_energy(p.deformation) + kGravity * p.position[2]);
  positions += p.position.cast<double>();
  lowest.combine(p.position[2]);
}

/// For a launch over the active blocks, whose index is a block's first node.
KILN_KERNEL void list_blocks(Index<3> first, View<Vec3> corners, View<int, 0> count, Resolution r) {
  corners[atomic_add(count, 1)] = first.cast<float>() * r.cell;
}

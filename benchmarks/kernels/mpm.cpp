// The kernels of the mpm workload. baselines/openmp.cpp defines what they compute.
#include <kiln/kernel.hpp>

using namespace kiln;

using Vec2 = Vec<float, 2>;
using Mat2 = Mat<float, 2>;
using Node = Vec<float, 3>;  // Momentum or velocity, then mass.

namespace {

constexpr int kWall = 3;
constexpr float kStiffness = 400;

/// Calls visit(node, weight, offset) for the 3 x 3 nodes around a position. Offsets are in cells.
template <class Visit>
void for_nearby_nodes(Vec2 position, int side, Visit visit) {
  const Vec2 in_cells = position * side;
  const Vec<int, 2> corner = (in_cells - 0.5f).cast<int>();
  const Vec2 f = in_cells - corner.cast<float>();
  const Vec2 weights[] = {0.5f * (1.5f - f) * (1.5f - f), 0.75f - (f - 1) * (f - 1),
                          0.5f * (f - 0.5f) * (f - 0.5f)};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      visit(corner + Vec(a, b), weights[a][0] * weights[b][1], Vec2(a, b) - f);
    }
  }
}

}  // namespace

KILN_KERNEL void scatter(Index<1> p, View<Node, 2> grid, View<const Vec2> position,
                         View<const Vec2> velocity, View<const Mat2> gradient,
                         View<const float> volume, Const<int> side, Const<float> dt) {
  const float dx = 1.0f / side, mass = dx * dx / 4;
  const float pressure = -dt * 4 * kStiffness * mass * (volume[p] - 1) * side * side;
  const Mat2 spread = (mass * gradient[p] + pressure * Mat2::identity()) * dx;
  const Vec2 momentum = mass * velocity[p];
  for_nearby_nodes(position[p], side, [&](Index<2> node, float weight, Vec2 offset) {
    const Vec2 share = momentum + spread * offset;
    atomic_add(grid[node], weight * Node(share[0], share[1], mass));
  });
}

KILN_KERNEL void update_grid(Index<2> at, View<Node, 2> grid, Const<int> side, Const<float> dt) {
  Node node = grid[at];
  if (node[2] > 0) node = {node[0] / node[2], node[1] / node[2], node[2]};
  node[1] -= dt * 9.8f;
  for (int axis = 0; axis < 2; ++axis) {
    if ((at[axis] < kWall && node[axis] < 0) || (at[axis] > side - kWall && node[axis] > 0)) {
      node[axis] = 0;
    }
  }
  grid[at] = node;
}

KILN_KERNEL void gather(Index<1> p, View<const Node, 2> grid, View<Vec2> position,
                        View<Vec2> velocity, View<Mat2> gradient, View<float> volume,
                        Const<int> side, Const<float> dt) {
  Vec2 mean{};
  Mat2 slope{};
  for_nearby_nodes(position[p], side, [&](Index<2> node, float weight, Vec2 offset) {
    const Vec2 share = weight * Vec2(grid[node][0], grid[node][1]);
    mean += share;
    slope += outer(share, offset * (4 * side));
  });
  position[p] += dt * mean;
  velocity[p] = mean;
  gradient[p] = slope;
  volume[p] *= 1 + dt * trace(slope);
}

// A fluid by the moving least squares material point method (MLS-MPM). Particles carry the state.
// Each step scatters it to a grid, applies forces there, and gathers it back.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <kiln/kernel.hpp>

#include "model.hpp"

using namespace kiln;
using namespace mpm2d;

namespace {

/// Calls visit(node, weight, offset) for the 3 x 3 grid nodes around a position. The weights are
/// quadratic B-splines, and `offset` leads from the position to the node.
template <class Visit>
void for_nearby_nodes(Vec2 position, float cell, Visit visit) {
  const Vec2 in_cells = position / cell + kBorder;
  const Vec<int, 2> corner = (in_cells - 0.5f).cast<int>();
  const Vec2 f = in_cells - corner.cast<float>();
  const Vec2 weights[] = {0.5f * (1.5f - f) * (1.5f - f), 0.75f - (f - 1) * (f - 1),
                          0.5f * (f - 0.5f) * (f - 0.5f)};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      visit(corner + Vec(a, b), weights[a][0] * weights[b][1], (Vec2(a, b) - f) * cell);
    }
  }
}

Vec2 from_pillar(Vec2 position) { return position - Vec2(kPillarX, kPillarY); }

}  // namespace

KILN_KERNEL void scatter(Index<1> i, View<const Particle> particles, View<Node, 2> grid,
                         Resolution r) {
  const Particle p = particles[i];
  const float impulse = r.time_step * kStiffness * (1 - p.volume) * 4 / (r.cell * r.cell);
  const Mat2 spread = p.gradient + impulse * Mat2::identity();
  for_nearby_nodes(p.position, r.cell, [&](Index<2> node, float weight, Vec2 offset) {
    const float mass = weight * r.particle_mass;
    atomic_add(grid[node].motion, mass * (p.velocity + spread * offset));
    atomic_add(grid[node].mass, mass);
  });
}

KILN_KERNEL void update_grid(Index<2> node, View<Node, 2> grid, Resolution r) {
  if (grid[node].mass <= 0) return;
  Vec2 velocity = grid[node].motion / grid[node].mass;
  velocity[1] -= r.time_step * kGravity;

  // The fluid slides along solids and can leave them, but cannot enter.
  const Vec2 position = (node.cast<float>() - kBorder) * r.cell;
  const Vec2 tank(kTankWidth, kTankHeight);
  for (int axis = 0; axis < 2; ++axis) {
    if (position[axis] <= 0) velocity[axis] = std::max(velocity[axis], 0.0f);
    if (position[axis] >= tank[axis]) velocity[axis] = std::min(velocity[axis], 0.0f);
  }
  const Vec2 outward = from_pillar(position);
  if (norm(outward) < kPillarRadius && dot(velocity, outward) < 0) {
    velocity -= outward * (dot(velocity, outward) / squared_norm(outward));
  }
  grid[node].motion = velocity;
}

KILN_KERNEL void gather(Index<1> i, View<Particle> particles, View<const Node, 2> grid,
                        Resolution r) {
  Particle p = particles[i];
  p.velocity = Vec2::zero();
  p.gradient = Mat2::zero();
  for_nearby_nodes(p.position, r.cell, [&](Index<2> node, float weight, Vec2 offset) {
    const Vec2 share = weight * grid[node].motion;
    p.velocity += share;
    p.gradient += outer(share, offset);
  });
  p.gradient *= 4 / (r.cell * r.cell);
  p.position += r.time_step * p.velocity;
  // Water resists being squeezed, but pulled apart it breaks into drops.
  p.volume = std::min(p.volume * (1 + r.time_step * trace(p.gradient)), 1.0f);
  KILN_ASSERT(p.volume > 0, "particle {} was crushed: the time step is too long", i[0]);
  particles[i] = p;
}

// Measurements.

KILN_KERNEL void weigh(Index<2> node, View<const Node, 2> grid, Sum<double> mass) {
  mass += grid[node].mass;
}

KILN_KERNEL void measure(Index<1> i, View<const Particle> particles, Resolution r,
                         Sum<double> energy, Max<float> overshoot) {
  const Particle p = particles[i];
  const float kinetic = squared_norm(p.velocity) / 2;
  const float elastic = kStiffness * (p.volume - 1 - std::log(p.volume));
  energy += r.particle_mass * (kinetic + elastic + kGravity * p.position[1]);
  overshoot.combine(max(max(-p.position, p.position - Vec2(kTankWidth, kTankHeight))));
}

// Drawing. A canvas's pixel holds how much fluid covers it, and that amount times its speed.

KILN_KERNEL void splat(Index<1> i, View<const Particle> particles, View<Vec2, 2> canvas,
                       Resolution r) {
  const Particle p = particles[i];
  const float scale = static_cast<float>(canvas.extent(1)) / kTankWidth;
  const Vec2 centre = Vec2(kTankHeight - p.position[1], p.position[0]) * scale;
  const float radius = std::max(1.1f * r.cell * scale, 2.0f);
  // Scaled so that fluid at rest covers a pixel exactly once.
  const float peak = r.particle_mass * scale * scale * 3 / (3.14159265f * radius * radius);

  const Vec<int, 2> first = ceil(centre - radius).cast<int>();
  const Vec<int, 2> last = floor(centre + radius).cast<int>();
  for (int row = first[0]; row <= last[0]; ++row) {
    for (int column = first[1]; column <= last[1]; ++column) {
      const float nearness = 1 - squared_norm(Vec2(row, column) - centre) / (radius * radius);
      if (nearness > 0 && canvas.contains(row, column)) {
        atomic_add(canvas(row, column), peak * nearness * nearness * Vec2(1, norm(p.velocity)));
      }
    }
  }
}

KILN_KERNEL void shade(Index<2> pixel, View<Vec<std::uint8_t, 3>, 2> picture,
                       View<const Vec2, 2> canvas) {
  using Colour = Vec<float, 3>;
  const auto blend = [](Colour from, Colour to, float share) {
    return from + (to - from) * std::clamp(share, 0.0f, 1.0f);
  };
  const float scale = static_cast<float>(canvas.extent(1)) / kTankWidth;
  const Vec2 place = pixel.cast<float>() / scale;
  const Vec2 position(place[1], kTankHeight - place[0]);
  const float cover = canvas[pixel][0];
  const float speed = cover > 0 ? canvas[pixel][1] / cover : 0;

  Colour water = blend({14, 72, 168}, {44, 178, 232}, speed / 2.2f);
  water = blend(water, {236, 250, 255}, (speed - 2.2f) / 2.2f);
  water = blend(water, {208, 238, 255}, (0.6f - cover) * 1.6f);  // Foam, where it is thin.

  Colour colour = blend({24, 32, 52}, {8, 11, 22}, position[1] / kTankHeight);
  colour = blend(colour, water, (cover - 0.08f) / 0.16f);
  colour = blend(colour, {226, 142, 72}, (kPillarRadius - norm(from_pillar(position))) * scale);
  picture[pixel] = colour.cast<std::uint8_t>();
}

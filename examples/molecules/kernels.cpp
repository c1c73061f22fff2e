// Velocity Verlet steps. Between the two kernels, the host sorts the atoms by their cells.
#include <algorithm>
#include <kiln/kernel.hpp>

#include "model.hpp"

using namespace kiln;
using namespace molecules;

// The first half of a step. It also finds each atom's cell, and counts the atoms of each.
KILN_KERNEL void move(Index<1> i, View<Atom> atoms, View<const Vec2> forces, View<int> cell_of,
                      View<int> counts, Box box, float dt) {
  Atom atom = atoms[i];
  atom.velocity += forces[i] * (dt / 2);
  atom.position += atom.velocity * dt;
  int cell = 0;
  for (float& x : atom.position.v) {
    x -= box.side() * std::floor(x / box.side());
    cell = cell * box.cells + std::min(static_cast<int>(x / kCellSide), box.cells - 1);
  }
  atoms[i] = atom;
  cell_of[i] = cell;
  atomic_add(counts[cell], 1);
}

// Turns a count of cells into a count of items, with a group for each cell.
KILN_KERNEL void count_items(View<std::uint32_t, 0> count) { count *= kGroupItems; }

// A group takes one cell that is not empty, and an item one of its atoms. Together they fetch the
// atoms of each cell around into a tile, which every item then reads.
KILN_KERNEL void find_forces(Group<kGroupItems> g, View<Vec2> forces, View<float> energies,
                             View<const Atom> atoms, View<const int> occupied,
                             View<const int> starts, Box box, Shared<Vec2, kGroupItems> tile) {
  const int cell = occupied[g.id()];
  for (int first = starts[cell]; first < starts[cell + 1]; first += kGroupItems) {
    const int own = first + g.number();
    const bool exists = own < starts[cell + 1];
    const Vec2 position = atoms[exists ? own : first].position;
    Vec2 force{};
    float energy = 0;
    for (int around = 0; around < 9; ++around) {
      const int row = (cell / box.cells + around / 3 - 1 + box.cells) % box.cells;
      const int column = (cell + around % 3 - 1 + box.cells) % box.cells;
      const int end = starts[row * box.cells + column + 1];
      for (int next = starts[row * box.cells + column]; next < end; next += kGroupItems) {
        const int count = std::min(end - next, kGroupItems);
        if (g.number() < count) tile[g.number()] = atoms[next + g.number()].position;
        g.barrier();
        for (int k = 0; k < count; ++k) {
          const Vec2 offset = box.shortest(position - tile[k]);
          const float squared = squared_norm(offset);
          if (squared >= kCutoff * kCutoff || next + k == own) continue;
          const Interaction pair = interact(squared);
          force += offset * pair.push;
          energy += pair.energy / 2;
        }
        g.barrier();
      }
    }
    if (exists) {
      forces[own] = force;
      energies[own] = energy;
    }
  }
}

// The second half of a step.
KILN_KERNEL void accelerate(Index<1> i, View<Atom> atoms, View<const Vec2> forces, float dt) {
  atoms[i].velocity += forces[i] * (dt / 2);
}

// Kernels that work on a field of any layout, to be compared with a model.
#include "field_cells.hpp"

using namespace kiln;
using namespace sample;

template <int N>
Index<N> cell_of(const Step& step) {
  Index<N> cell;
  for (int axis = 0; axis < N; ++axis) cell[axis] = step.at[axis];
  return cell;
}

// An item takes `steps_each` steps in turn, and replaces the number of a read with what it saw.
template <int N>
KILN_KERNEL void follow(Index<1> i, Field<CellOf<N>, N> field, View<Step> steps, int steps_each) {
  for (int turn = 0; turn < steps_each; ++turn) {
    Step& step = steps[(i * steps_each) + turn];
    const Index<N> cell = cell_of<N>(step);
    switch (step.verb) {
      case Verb::set:
        field.activate(cell) = Cells<N>::make(step.number);
        break;
      case Verb::overwrite:
        if (field.is_active(cell)) field[cell] = Cells<N>::make(step.number);
        break;
      case Verb::activate_level:
        field.activate(cell, step.number);
        break;
      case Verb::deactivate:
        field.deactivate(cell);
        break;
      case Verb::deactivate_level:
        field.deactivate(cell, step.number);
        break;
      case Verb::append:
        field.append(cell, Cells<N>::make(step.number));
        break;
      case Verb::read:
        step.number = Cells<N>::read(field[cell]);
    }
  }
}

template <int N>
Index<N> from_origin(Index<N> cell, const Field<const CellOf<N>, N>& field) {
  for (int axis = 0; axis < N; ++axis) cell[axis] -= field.origin(axis);
  return cell;
}

template <int N>
KILN_KERNEL void look(Index<N> cell, Field<const CellOf<N>, N> field, View<Sight, N> sights,
                      bool has_lists) {
  Sight sight{Cells<N>::read(field[cell]), field.is_active(cell), 0, 0};
  for (int level = 0; level < field.levels(); ++level)
    sight.active_levels |= field.is_active(cell, level) << level;
  if (has_lists) sight.length = static_cast<int>(field.length(cell));
  sights[from_origin<N>(cell, field)] = sight;
}

// Adds 1 for the visit, and 1000 times a weighted sum of the cell and two of its neighbours.
template <int N>
KILN_KERNEL void visit(Index<N> cell, Field<const CellOf<N>, N> field, View<int, N> visits) {
  Index<N> before = cell;
  Index<N> diagonal = cell;
  before[N - 1] -= 1;
  diagonal[0] += 2;
  diagonal[N - 1] += 1;
  int sum = Cells<N>::read(field[cell]);
  if (field.contains(before)) sum += 3 * Cells<N>::read(field[before]);
  if (field.is_active(diagonal)) sum += 1 + (5 * Cells<N>::read(field[diagonal]));
  atomic_add(visits[from_origin<N>(cell, field)], 1 + (1000 * sum));
}

#define FOR_RANK(N)                                                                 \
  template void follow<N>(Index<1>, Field<CellOf<N>, N>, View<Step>, int);          \
  template void look<N>(Index<N>, Field<const CellOf<N>, N>, View<Sight, N>, bool); \
  template void visit<N>(Index<N>, Field<const CellOf<N>, N>, View<int, N>)
FOR_RANK(1);
FOR_RANK(2);
FOR_RANK(3);
FOR_RANK(4);

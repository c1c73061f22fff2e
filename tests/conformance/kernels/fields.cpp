#include <kiln/kernel.hpp>

using namespace kiln;

KILN_KERNEL void splat(Index<1> i, View<const Vec<int, 3>> cell, Field<float, 3> mass) {
  KILN_ASSERT(mass.contains(cell[i]), "particle {} left the grid", i[0]);
  atomic_add(mass.activate(cell[i]), 1.0f);
}

KILN_KERNEL void weigh(Index<3> c, Field<const float, 3> mass, Sum<double> total) {
  total += mass[c];
}

// Items take the cells `step` apart in turn, from `first`.
KILN_KERNEL void count(Index<1> i, Field<int> field, int first, int step, int cells) {
  atomic_add(field.activate(first + (i % cells * step)), 1);
}

KILN_KERNEL void add_up(Index<1> c, Field<const int> field, Sum<int> total) { total += field[c]; }

KILN_KERNEL void count_items(Index<1> /*c*/, Sum<int> total) { total += 1; }

KILN_KERNEL void add_roots(Index<1> c, Sum<float> total) {
  total += sqrtf(static_cast<float>(c[0]) * 1.7f);
}

KILN_KERNEL void drop(Index<1> c, Field<int> field, int level) { field.deactivate(c, level); }

KILN_KERNEL void move(Index<1> c, Field<int> field, int distance) {
  field.activate(c + distance) = field[c];
  field.deactivate(c);
}

KILN_KERNEL void spread(Index<1> c, Field<int> field) { field.activate(c + 1) = 1; }

KILN_KERNEL void drop_then_fail(Field<int> field) {
  field.deactivate(0);
  field.activate(100) = 5;
  KILN_ASSERT(field[100] == 0, "stop");
}

// Half the items write to their block while the others deactivate it.
KILN_KERNEL void quarrel(Index<1> c, Field<int> field) {
  if (c % 2 == 0) {
    field.deactivate(c, 0);
  } else {
    field.activate(c) = 7;
  }
}

struct Pair {
  int first;
  int second;
};

KILN_KERNEL void write_by(Field<Pair, 2> field, Vec<int, 2> at, int way, View<Pair> spare) {
  if (way == 0) field[at].second = 1;
  if (way == 1) field[at] = spare[0];
  if (way == 2) atomic_add(field[at].first, 1);
  if (way == 3) (at[0] > 0 ? field[at] : spare[0]).first += 1;
  if (way == 4) {
    Pair* kept[2] = {&field[at], &spare[0]};
    kept[at[0] % 2]->first = 1;
  }
  if (way == 5) spare[0] = field[at];
}

KILN_KERNEL void shift(Index<2> c, Field<int, 2> to, Field<const int, 2> from) {
  to[c] = from[c + Vec(1, -1)];
}

KILN_KERNEL void push(Index<1> i, Field<int, 2> lists, int list_count, View<int> places) {
  places[i] = static_cast<int>(lists.append(i % list_count, static_cast<int>(i) + 1));
}

KILN_KERNEL void lengths(Index<1> i, Field<const int, 2> lists, View<int> out) {
  out[i] = static_cast<int>(lists.length(i));
}

template <class T>
KILN_KERNEL void refill(Index<1> list, Field<T, 2> lists, int cells) {
  lists.deactivate({list, 0});
  for (int i = 0; i < cells; ++i) lists.append(list, static_cast<T>(list + i + 1));
}
template void refill(Index<1>, Field<std::uint8_t, 2>, int);
template void refill(Index<1>, Field<std::uint16_t, 2>, int);
template void refill(Index<1>, Field<std::uint32_t, 2>, int);
template void refill(Index<1>, Field<std::uint64_t, 2>, int);

struct Both {
  Field<int> fields[2];
  View<const int> which;
};

KILN_KERNEL void choose(Index<1> i, Both both) { both.fields[both.which[i]].activate(i) = 1; }

KILN_KERNEL void bump_list(Index<1> list, Field<int, 2> lists) {
  for (std::int64_t k = 0; k < lists.length(list); ++k) lists(list, k) += 1;
}

KILN_KERNEL void reach(Field<int, 2> lists, int place) { lists.activate({0, place}) = 1; }

KILN_KERNEL void flicker(Index<1> i, Field<int> field) {
  field.activate(i % 4 * 8) = 1;
  field.deactivate(i % 4 * 8);
}

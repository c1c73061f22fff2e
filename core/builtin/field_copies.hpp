// The kernels that fill a field and copy its cells. A cell is a whole number of Parts.
#pragma once

#include "field_lists.hpp"
#include "field_windows.hpp"

namespace kiln::fields {

template <class Part>
using FieldOf = Field<Part, device_abi::kMaxRank>;

template <class Part>
Part* first_cell(const FieldOf<Part>& field, const CellRuns& runs,
                 const device_abi::ListEntry& entry) {
  const auto& tree = tree_of(field);
  const device_abi::FieldLevel& leaf = tree.level(tree.layout->depth - 1);
  char* node = tree.node(leaf.has_pool() ? tree.layout->depth : leaf.home, entry.node);
  return reinterpret_cast<Part*>(
      node + (std::uint64_t{entry.index * runs.scale} * tree.layout->cell_bytes));
}

inline bool has_cell(const device_abi::ListEntry& entry, std::int64_t cell) {
  return ((entry.mask >> (cell & 31)) & 1U) != 0;
}

/// Without coordinates, `values` covers the window, and its zeros are passed over.
template <class Part>
KILN_KERNEL void import_cells(Index<1> i, FieldOf<Part> field, View<const Part> values,
                              View<const std::int32_t, 2> coordinates, Window window) {
  const auto& tree = tree_of(field);
  const std::int64_t parts = tree.layout->cell_bytes / sizeof(Part);
  Vec<std::int32_t, device_abi::kMaxRank> cell{};
  if (coordinates.extent(0) == 0) {
    Part any = 0;
    for (std::int64_t part = 0; part < parts; ++part) any |= values[(i * parts) + part];
    if (any == 0) return;
    std::int64_t rest = i;
    for (int place = kLast; place >= 0; --place) {
      cell[place] = window.first[place] + static_cast<std::int32_t>(rest % window.extent[place]);
      rest /= window.extent[place];
    }
  } else {
    for (int place = 0; place < device_abi::kMaxRank; ++place) {
      const std::int64_t axis = place + coordinates.extent(1) - device_abi::kMaxRank;
      if (axis >= 0) cell[place] = coordinates(i, axis);
    }
    KILN_ASSERT(field.contains(cell), "row {} of the coordinates lies outside the field", i);
  }
  Part* to = &field.activate(cell);
  for (std::int64_t part = 0; part < parts; ++part) to[part] = values[(i * parts) + part];
}

namespace each {

/// An item takes one Part.
template <class Part>
KILN_KERNEL void fill_cells(Index<2> item, FieldOf<Part> field, CellRuns runs,
                            View<const Part> value) {
  const device_abi::ListEntry& entry = tree_of(field).entries(runs.list)[item[0]];
  const std::int64_t parts = value.size();
  const std::int64_t cell = parts == 1 ? item[1] : item[1] / parts;
  if (has_cell(entry, cell))
    first_cell(field, runs, entry)[item[1]] = value[item[1] - (cell * parts)];
}

/// An item takes one cell.
template <class Part>
KILN_KERNEL void export_cells(Index<2> item, FieldOf<Part> field, CellRuns runs, Destination to,
                              View<Part> values, View<std::int32_t, 2> coordinates,
                              View<std::int32_t> counter, Window window) {
  const auto& tree = tree_of(field);
  device_abi::ListEntry entry = tree.entries(runs.list)[item[0]];
  if (!has_cell(entry, item[1])) return;
  const std::int64_t parts = tree.layout->cell_bytes / sizeof(Part);
  Part* cell = first_cell(field, runs, entry) + (item[1] * parts);
  move_to_part(tree, runs.first_level, tree.layout->depth, static_cast<Word>(item[1]), entry);

  std::int64_t position = 0;
  if (to == Destination::list) {
    position = runs.first_level == runs.list ? (item[0] * runs.cells) + item[1]
                                             : atomic_add(counter[0], 1);
    KILN_ASSERT(position < coordinates.extent(0),
                "another thread activated cells while they were listed");
    for (int place = 0; place < device_abi::kMaxRank; ++place) {
      const std::int64_t axis = place + coordinates.extent(1) - device_abi::kMaxRank;
      if (axis >= 0) coordinates(position, axis) = entry.at[place];
    }
  } else {
    for (int place = 0; place < device_abi::kMaxRank; ++place) {
      const Word along =
          static_cast<Word>(entry.at[place]) - static_cast<Word>(window.first[place]);
      if (along >= window.extent[place]) return;
      position = (position * window.extent[place]) + along;
    }
  }
  for (std::int64_t part = 0; part < parts; ++part) {
    if (to == Destination::nowhere) {
      cell[part] = 0;
    } else {
      values[(position * parts) + part] = cell[part];
    }
  }
}

}  // namespace each

#define KILN_FOR_PART(Part)                                                                    \
  template void import_cells(Index<1>, FieldOf<Part>, View<const Part>,                        \
                             View<const std::int32_t, 2>, Window);                             \
  template void each::fill_cells(Index<2>, FieldOf<Part>, CellRuns, View<const Part>);         \
  template void each::export_cells(Index<2>, FieldOf<Part>, CellRuns, Destination, View<Part>, \
                                   View<std::int32_t, 2>, View<std::int32_t>, Window)

KILN_FOR_PART(std::uint8_t);
KILN_FOR_PART(std::uint32_t);
#undef KILN_FOR_PART

}  // namespace kiln::fields

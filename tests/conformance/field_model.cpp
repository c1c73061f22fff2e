#include "tests/conformance/field_model.hpp"

namespace kiln::test {

using Cell = FieldModel::Cell;

int FieldModel::last_sparse_level() const {
  int level = levels() - 1;
  while (level >= 0 && kind(level) == LevelKind::dense) --level;
  return level;
}

std::vector<Cell> FieldModel::all_cells() const {
  std::vector<Cell> cells(layout_.extents().count(), Cell(layout_.rank()));
  for (std::size_t number = 0; number < cells.size(); ++number) {
    auto rest = static_cast<std::int64_t>(number);
    for (int axis = layout_.rank() - 1; axis >= 0; --axis) {
      cells[number][axis] =
          static_cast<int>(layout_.origin()[axis] + (rest % layout_.extents()[axis]));
      rest /= layout_.extents()[axis];
    }
  }
  return cells;
}

bool FieldModel::contains(const Cell& cell) const {
  for (int axis = 0; axis < layout_.rank(); ++axis) {
    const std::int64_t along = cell[axis] - layout_.origin()[axis];
    if (along < 0 || along >= layout_.extents()[axis]) return false;
  }
  return true;
}

Cell FieldModel::list_of(Cell cell) {
  cell.back() = 0;
  return cell;
}

Cell FieldModel::entry_of(Cell cell, int level) const {
  if (level == levels() - 1) return cell;
  for (int axis = 0; axis < layout_.rank() - int{has_lists()}; ++axis) {
    std::int64_t span = layout_.extents()[axis];
    for (int above = 0; above <= level; ++above) span /= layout_.levels()[above].extents[axis];
    cell[axis] -= static_cast<int>((cell[axis] - layout_.origin()[axis]) % span);
  }
  return has_lists() ? list_of(cell) : cell;
}

bool FieldModel::is_active(const Cell& cell, int level) const {
  for (; level >= 0; --level) {
    if (kind(level) == LevelKind::dense) continue;
    if (kind(level) == LevelKind::dynamic ? cell.back() >= length(cell)
                                          : !active_[level].contains(entry_of(cell, level))) {
      return false;
    }
  }
  return true;
}

int FieldModel::read(const Cell& cell) const {
  return values_.contains(cell) ? values_.at(cell) : 0;
}

int FieldModel::length(const Cell& cell) const {
  return lengths_.contains(list_of(cell)) ? lengths_.at(list_of(cell)) : 0;
}

void FieldModel::activate(const Cell& cell, int level) {
  for (; level >= 0; --level) {
    if (kind(level) == LevelKind::dynamic) {
      lengths_[list_of(cell)] = std::max(length(cell), cell.back() + 1);
    } else {
      active_[level].insert(entry_of(cell, level));
    }
  }
}

void FieldModel::deactivate(const Cell& cell, int level) {
  const auto is_below = [&](const Cell& other) {
    return kind(level) == LevelKind::dynamic ? list_of(other) == list_of(cell)
                                             : entry_of(other, level) == entry_of(cell, level);
  };
  for (int below = level; below < levels(); ++below) std::erase_if(active_[below], is_below);
  std::erase_if(lengths_, [&](const auto& list) { return is_below(list.first); });
  std::erase_if(values_, [&](const auto& value) { return is_below(value.first); });
}

void FieldModel::set(const Cell& cell, int value) {
  activate(cell, levels() - 1);
  values_[cell] = value;
}

void FieldModel::fill(int value) {
  for (const Cell& cell : all_cells()) {
    if (is_active(cell)) values_[cell] = value;
  }
}

int FieldModel::follow(const sample::Step& step) {
  using sample::Verb;
  Cell cell(step.at, step.at + layout_.rank());
  if (step.verb == Verb::read) return read(cell);
  if (step.verb == Verb::append) cell.back() = length(cell);
  if (step.verb == Verb::activate_level) {
    activate(cell, step.number);
  } else if (step.verb == Verb::deactivate || step.verb == Verb::deactivate_level) {
    deactivate(cell, step.verb == Verb::deactivate ? last_sparse_level() : step.number);
  } else if (step.verb != Verb::overwrite || is_active(cell)) {
    set(cell, step.number);
  }
  return step.number;
}

}  // namespace kiln::test

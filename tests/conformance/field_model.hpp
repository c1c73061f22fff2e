// A field as plain sets and a map on the host.
#pragma once

#include <kiln/layout.hpp>
#include <map>
#include <set>
#include <vector>

#include "tests/conformance/kernels/field_cells.hpp"

namespace kiln::test {

class FieldModel {
 public:
  using Cell = std::vector<int>;

  explicit FieldModel(const Layout& layout) : layout_(layout), active_(layout.levels().size()) {}

  const Layout& layout() const { return layout_; }
  int levels() const { return static_cast<int>(layout_.levels().size()); }
  LevelKind kind(int level) const { return layout_.levels()[level].kind; }
  bool has_lists() const { return kind(levels() - 1) == LevelKind::dynamic; }
  /// -1 if all are dense.
  int last_sparse_level() const;

  /// In row-major order.
  std::vector<Cell> all_cells() const;
  bool contains(const Cell& cell) const;
  /// The first cell of the level's entry that covers `cell`.
  Cell entry_of(Cell cell, int level) const;

  bool is_active(const Cell& cell, int level) const;
  bool is_active(const Cell& cell) const { return contains(cell) && is_active(cell, levels() - 1); }
  int read(const Cell& cell) const;
  int length(const Cell& cell) const;

  /// Does what the kernel `follow` does, and returns what it leaves in the step's number.
  int follow(const sample::Step& step);
  void set(const Cell& cell, int value);
  void fill(int value);
  void deactivate_all() { *this = FieldModel(layout_); }

 private:
  static Cell list_of(Cell cell);
  void activate(const Cell& cell, int level);
  void deactivate(const Cell& cell, int level);

  Layout layout_;
  std::vector<std::set<Cell>> active_;  // Entries, of the pointer and bitmasked levels.
  std::map<Cell, int> lengths_;
  std::map<Cell, int> values_;
};

}  // namespace kiln::test

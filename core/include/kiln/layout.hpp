#pragma once

#include <cstdint>
#include <kiln/export.hpp>
#include <kiln/kernel/field_abi.hpp>
#include <kiln/shape.hpp>
#include <string>
#include <vector>

namespace kiln {

/// The levels of a field, from the root down. Each splits an entry of the one above into entries of
/// its own, and the last one's are the cells. A single extent stands for every axis.
///
/// It is a value: each of the calls that add to it returns a new layout.
class KILN_API Layout {
 public:
  /// What one call added.
  struct Level {
    LevelKind kind = LevelKind::dense;
    Shape extents;           ///< A dynamic level has one: the most cells in a list.
    std::int64_t chunk = 0;  ///< The cells by which a dynamic level's lists take memory.

    friend bool operator==(const Level&, const Level&) = default;
  };

  /// Of 1 to 4 axes, or of none for a single list.
  explicit Layout(int axes);

  /// Entries that are active whenever the one above them is.
  [[nodiscard]] Layout dense(const Shape& extents) const;
  /// Entries that take memory only while they are active.
  [[nodiscard]] Layout pointer(const Shape& extents) const;
  /// Entries that always take memory, with a bit that says whether each is active.
  [[nodiscard]] Layout bitmasked(const Shape& extents) const;
  /// A list in each entry, as the last level. It adds a last axis, along which the lists run. With
  /// no `chunk`, Kiln chooses one.
  [[nodiscard]] Layout dynamic(std::int64_t most_cells, std::int64_t chunk = 0) const;
  /// The coordinates of the first cell, which are 0 by default. A list always starts at 0.
  [[nodiscard]] Layout at(const Shape& origin) const;

  /// The field's, with the axis of its lists.
  int rank() const { return extents_.rank(); }
  const Shape& origin() const { return origin_; }
  /// The cells along each axis.
  const Shape& extents() const { return extents_; }
  const std::vector<Level>& levels() const { return levels_; }

  /// Such as "pointer[64, 64].dense[8, 8]".
  std::string to_string() const;

  friend bool operator==(const Layout&, const Layout&) = default;

 private:
  Layout with(LevelKind kind, const Shape& extents) const;
  Shape for_each_axis(const Shape& values, const char* what) const;
  void check_open() const;
  void check_ends() const;

  int axes_;
  Shape origin_;
  Shape extents_;
  std::vector<Level> levels_;
};

}  // namespace kiln

// The host's handle to a field, which a kernel takes as a Field.
#pragma once

#include <cstdint>
#include <kiln/argument.hpp>
#include <kiln/data_type.hpp>
#include <kiln/export.hpp>
#include <kiln/layout.hpp>
#include <kiln/tensor.hpp>
#include <memory>
#include <optional>
#include <vector>

namespace kiln {
namespace detail {
struct Access;
class FieldState;
}  // namespace detail

/// How a field takes its memory.
struct FieldOptions {
  /// What its pools take at first, all together. With 0, Kiln chooses. They can still grow.
  std::uint64_t pool_bytes = 0;
};

/// Counts of one level's entries. Those of a dynamic level are the cells of its lists.
struct LevelCounts {
  std::uint64_t active = 0;
  std::uint64_t allocated = 0;  ///< Those that have memory, which the field keeps for reuse.
  std::uint64_t capacity = 0;   ///< Those that can have memory before a pool has to grow.
};

/// Cells by their coordinates.
struct CellList {
  Tensor coordinates;  ///< Of int32, with a row for each cell.
  Tensor values;
};

/// The range of a launch over what is active in a field when the launch's turn comes.
class ActiveRange {
 private:
  friend struct detail::Access;
  friend class SparseField;
  // Not (state, level): a range such as {0, n} would convert to that.
  ActiveRange(const SparseField& field, int level);

  std::shared_ptr<detail::FieldState> state_;
  int level_;
};

/// Cells in one executor's memory, of which all are zero and none is active at first, unless every
/// level is dense. Copies of the handle share them, and the last one frees all the memory.
///
/// Only counts() and cells() wait. All else is queued, and can be recorded.
class KILN_API SparseField {
 public:
  /// No field. Using it is an error.
  SparseField() = default;
  explicit operator bool() const { return state_ != nullptr; }

  const Layout& layout() const;
  /// The type of a cell.
  const ElementType& element_type() const;

  /// An item for each active cell.
  ActiveRange active() const;
  /// An item for each active entry of a level, whose index is the entry's first cell.
  ActiveRange active(int level) const;

  /// Makes the field as it was at first. Its pools keep their memory.
  void deactivate_all() const;
  /// Sets every active cell. `value` converts as a kernel's argument does.
  void fill(const Argument& value) const;

  /// Makes room for this many active entries of a pointer or dynamic level, or throws
  /// out_of_memory. It takes effect at once, also inside a recording.
  void reserve(int level, std::uint64_t entries) const;
  /// The same, for the last such level.
  void reserve(std::uint64_t entries) const;

  /// Waits, and returns the counts of each level.
  std::vector<LevelCounts> counts() const;

  /// A new tensor of all cells, with zeros for the inactive ones.
  Tensor to_dense() const;
  /// The same for the box of cells that `dense` covers if it starts at `first`, which by default is
  /// the field's origin.
  void copy_to(const Tensor& dense, const std::optional<Shape>& first = {}) const;
  /// Gives the cells of such a box the tensor's values. It activates those whose bytes are not all
  /// zero, and deactivates none.
  void copy_from(const Tensor& dense, const std::optional<Shape>& first = {}) const;

  /// Waits, and returns the active cells, in no particular order.
  CellList cells() const;
  /// Activates cells and sets them. One that is named twice gets parts of either value.
  void set_cells(const CellList& cells) const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::FieldState> state_;
};

}  // namespace kiln

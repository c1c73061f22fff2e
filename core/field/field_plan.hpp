// What follows from a layout and a cell's type: the shape of its nodes, and of its lists.
//
// Levels here are the stored ones, and pools and lists are numbered as in
// kiln/kernel/field_abi.hpp.
#pragma once

#include <kiln/data_type.hpp>
#include <kiln/layout.hpp>
#include <optional>
#include <string>
#include <vector>

namespace kiln::detail {

/// Such as "pointer[64, 64]".
std::string describe(const Layout::Level& level);

/// A field's slots, masks and lists are all made of 32-bit words.
inline constexpr std::uint64_t kTableWordBytes = sizeof(std::uint32_t);
inline constexpr std::uint32_t kMaskBits = 32;

/// The most entries of a pool or a list, which leaves room in a slot for its flag.
inline constexpr std::uint64_t kMostEntries = (std::uint64_t{1} << 31U) - 64;

class FieldPlan {
 public:
  /// A launch over a list.
  struct Boxes {
    std::uint32_t list = 0;
    Shape extents;
    bool on_a_grid = true;  ///< Whether all lie whole boxes from the field's origin.
  };

  /// Throws for a layout with no level, or one whose nodes would be too large.
  FieldPlan(Layout layout, const ElementType& type);

  const Layout& layout() const { return layout_; }
  const ElementType& type() const { return type_; }
  std::string description() const;

  const device_abi::FieldLayout& head() const { return head_; }
  const device_abi::FieldLevel& level(std::uint32_t number) const { return levels_[number]; }
  std::uint32_t depth() const { return head_.depth; }
  /// The head and the levels, as kernels read them.
  const std::vector<std::uint32_t>& words() const { return words_; }
  std::uint64_t digest() const { return digest_; }

  /// The numbers of the pools other than the root's, from the top down.
  const std::vector<std::uint32_t>& pools() const { return pools_; }
  std::uint64_t node_bytes(std::uint32_t pool) const;

  /// Whether a list is made from masks or lengths on demand. The others are those of pools.
  bool is_derived(std::uint32_t list) const { return list != 0 && !level(list - 1).has_pool(); }
  /// Whether its entries are pieces of rows of cells, with masks.
  bool is_masked(std::uint32_t list) const;
  /// The list from which a derived one is made: that of the sparse level above it, or the root's.
  std::uint32_t source_of(std::uint32_t list) const;
  /// A derived list's most entries for each node that holds its level.
  std::uint64_t entries_per_node(std::uint32_t list) const;
  /// The most entries that a list can ever have, up to kMostEntries.
  std::uint32_t most_entries(std::uint32_t list) const;
  /// The product of the entries of the levels from `first` up to `end`.
  std::uint64_t entries_between(std::uint32_t first, std::uint32_t end) const;

  /// The list whose entries are the fewest runs of adjacent memory that hold the active cells.
  std::uint32_t cell_list() const { return is_masked(depth()) ? depth() : head_.sparse_depth; }
  /// The cells of one of its entries.
  std::uint64_t listed_cells() const;

  /// The launch over a user's level. Nothing where that is all the cells of a dense field.
  std::optional<Boxes> boxes_of(int level) const;
  /// Whether the boxes of a launch over `other` tile this field, as Assumptions::tiled means it.
  bool is_tiled_by(const FieldPlan& other, const Boxes& boxes) const;

 private:
  void add_levels();
  void lay_out_nodes();
  std::uint64_t lay_out_node(std::uint32_t first, std::uint32_t end);
  Shape own_axes(const std::uint32_t (&values)[device_abi::kMaxRank]) const;

  Layout layout_;
  ElementType type_;
  device_abi::FieldLayout head_{};
  std::vector<device_abi::FieldLevel> levels_;
  std::vector<std::uint32_t> pools_;
  std::vector<std::uint32_t> words_;
  std::uint64_t digest_ = 0;
};

}  // namespace kiln::detail

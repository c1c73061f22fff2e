// A kernel's window on a sparse field.
#pragma once

#include <cstdint>
#include <kiln/kernel/check.hpp>
#include <kiln/kernel/concepts.hpp>
#include <kiln/kernel/field_tree.hpp>
#include <kiln/kernel/index.hpp>
#include <type_traits>

#ifdef __KILN_DEVICE__
// Each returns its second argument. They show the compiler which cell that is about, so that it can
// check stores, and find neighbours' blocks once for a whole block.
extern "C" char* __kiln_field_cell(char* base, char* cell, std::int64_t a, std::int64_t b,
                                   std::int64_t c, std::int64_t d, int writable, std::int64_t label,
                                   int rank);
extern "C" int __kiln_field_answer(char* base, int answer, std::int64_t a, std::int64_t b,
                                   std::int64_t c, std::int64_t d,
                                   kiln::device_abi::CellQuery query);
#endif

namespace kiln {
namespace kernel_detail {

struct FieldAccess {
  template <class AnyField>
  static const auto& tree(const AnyField& field) {
    return field.tree_;
  }
};

/// For Kiln's own kernels.
template <class AnyField>
const auto& tree_of(const AnyField& field) {
  return FieldAccess::tree(field);
}

}  // namespace kernel_detail

/// Cells of rank N in any layout, read-only if T is const. It owns nothing and is passed by value.
///
/// A cell is named by an Index or a Vec of integers. Levels count from 0 at the root, and a cell
/// names the entry of a level that covers it.
template <class T, int N = 1>
class Field {
  static_assert(N >= 1 && N <= device_abi::kMaxRank, "a Field has a rank of 1 to 4");
  static constexpr bool kWritable = !std::is_const_v<T>;
  using Value = std::remove_const_t<T>;
  using Word = std::uint32_t;
  using Tree = kernel_detail::FieldTree<Value, N>;
  friend struct kernel_detail::FieldAccess;

 public:
  using Element = T;

  /// An argument that names a cell.
  struct Cell : Index<N> {
    constexpr Cell(const Index<N>& index) : Index<N>(index) {}
    template <kernel_detail::IntegerLike I>
    constexpr Cell(const Vec<I, N>& index) : Index<N>(index) {}
    template <kernel_detail::IntegerLike... I>
      requires(sizeof...(I) == N)
    constexpr Cell(I... index) : Index<N>(index...) {}
  };

  /// An argument that names a list: by a cell of it, or by all but the last coordinate of one.
  struct List : Index<N> {
    constexpr List(const Index<N>& index) : Index<N>(index) { this->v[N - 1] = 0; }
    template <int M>
      requires(M == N - 1)
    constexpr List(const Index<M>& index) : Index<N>{} {
      for (int axis = 0; axis < M; ++axis) this->v[axis] = index.v[axis];
    }
    template <kernel_detail::IntegerLike I, int M>
    constexpr List(const Vec<I, M>& index) : List(Index<M>(index)) {}
    template <kernel_detail::IntegerLike... I>
      requires(sizeof...(I) == N - 1)
    constexpr List(I... index) : Index<N>(index..., 0) {}
  };

  /// A field of nothing.
  Field() = default;
  /// For Kiln's own use.
  explicit Field(const kernel_detail::FieldStorage& storage) : tree_{storage} {}

  /// A read-only field of a writable one.
  template <class U>
    requires(!kWritable && std::is_same_v<U, Value>)
  Field(const Field<U, N>& other) : tree_(kernel_detail::tree_of(other)) {}

  static constexpr int rank() { return N; }
  int levels() const { return static_cast<int>(layout().levels); }
  std::int64_t origin(int axis) const { return layout().origin[place_of(axis)]; }
  std::int64_t extent(int axis) const { return layout().extent[place_of(axis)]; }
  /// The cells that one entry of a level covers along an axis.
  std::int64_t block_extent(int level, int axis) const {
    return tree_.level(depth_of(level) - 1).span[place_of(axis)];
  }

  bool contains(const Cell& cell) const {
    bool inside = true;
    for (int axis = 0; axis < N; ++axis) inside &= is_inside(cell, axis);
    return answer(cell, inside, device_abi::CellQuery::inside);
  }

  /// It never activates. An inactive cell reads as zero, and writing to one fails the launch.
  T& operator[](const Cell& cell) const {
    const typename Tree::Spot spot = tree_.find(checked(cell), layout().depth);
    char* address = reinterpret_cast<char*>(tree_.cell_at(spot));
#ifdef __KILN_DEVICE__
    const bool writable = !kWritable || answer(cell, spot.active, device_abi::CellQuery::active);
    address = __kiln_field_cell(tree_.base, address, along(cell, 0), along(cell, 1), along(cell, 2),
                                along(cell, 3), writable, tree_.label, N);
#endif
    return *reinterpret_cast<T*>(address);
  }
  template <kernel_detail::IntegerLike... I>
    requires(sizeof...(I) == N)
  T& operator()(I... index) const {
    return (*this)[Cell(index...)];
  }

  /// False outside the field.
  bool is_active(const Cell& cell) const {
    return contains(cell) && answer(cell, tree_.find(narrowed(cell), layout().depth).active,
                                    device_abi::CellQuery::active);
  }
  bool is_active(const Cell& cell, int level) const {
    const Word depth = depth_of(level);
    return contains(cell) && tree_.find(narrowed(cell), depth).active;
  }

  /// Activates the cell and all above it, and returns it. A newly active cell is zero.
  T& activate(const Cell& cell) const
    requires kWritable
  {
    auto at = checked(cell);
    return *tree_.cell_at(tree_.activate(at, layout().depth));
  }
  /// Activates a level's entry and all above it.
  void activate(const Cell& cell, int level) const
    requires kWritable
  {
    auto at = checked(cell);
    tree_.activate(at, depth_of(level));
  }

  /// Deactivates the entry of the last level that is not dense. On a dynamic one, that is the list.
  void deactivate(const Cell& cell) const
    requires kWritable
  {
    if (layout().sparse_depth == 0)
      refuse("nothing of {} can be deactivated: all {} levels are dense", levels());
    tree_.deactivate(checked(cell), layout().sparse_depth - 1);
  }
  /// Deactivates a level's entry and all below it.
  void deactivate(const Cell& cell, int level) const
    requires kWritable
  {
    const Word number = checked_level(level);
    if (tree_.level(number).kind == LevelKind::dense) {
      refuse("{} cannot deactivate on level {}, which is dense", level);
    }
    tree_.deactivate(checked(cell), number);
  }

  /// Adds a cell to the end of a list, activating all above it, and returns its last coordinate.
  std::int64_t append(const List& list, const Value& value) const
    requires kWritable
  {
    check_lists();
    auto at = checked(list);
    *tree_.cell_at(tree_.template activate<true>(at, layout().depth)) = value;
    return at.v[N - 1];
  }

  /// 0 for a list that is inactive.
  std::int64_t length(const List& list) const {
    check_lists();
    const Word number = layout().levels - 1;
    const typename Tree::Spot spot = tree_.find(checked(list), number);
    const Word length = Tree::read(spot.marks(tree_.level(number))[spot.index]);
    // Appends to a full list count for a moment.
    return length < extent(N - 1) ? length : extent(N - 1);
  }

 private:
  const device_abi::FieldLayout& layout() const { return *tree_.layout; }

  static std::int64_t place_of(int axis) {
    return Tree::kFirstAxis +
           kernel_detail::checked(axis, N, "axis {} is outside a Field of rank {}");
  }

  static std::int64_t along(const Index<N>& cell, int place) {
    return place < Tree::kFirstAxis ? 0 : cell.v[place - Tree::kFirstAxis];
  }

  bool answer([[maybe_unused]] const Index<N>& cell, bool value,
              [[maybe_unused]] device_abi::CellQuery query) const {
#ifdef __KILN_DEVICE__
    return __kiln_field_answer(tree_.base, value, along(cell, 0), along(cell, 1), along(cell, 2),
                               along(cell, 3), query) != 0;
#else
    return value;
#endif
  }

  bool is_inside(const Index<N>& cell, int axis) const {
    const auto first = static_cast<std::uint64_t>(layout().origin[Tree::kFirstAxis + axis]);
    return static_cast<std::uint64_t>(cell.v[axis]) - first <
           layout().extent[Tree::kFirstAxis + axis];
  }

  static typename Tree::Coordinates narrowed(const Index<N>& cell) {
    return cell.template cast<std::int32_t>();
  }

  typename Tree::Coordinates checked(const Index<N>& cell) const {
#if KILN_BOUNDS_CHECKS
    if (!contains(cell)) fail_outside(cell);
#endif
    return narrowed(cell);
  }

  [[noreturn]] void fail_outside(const Index<N>& cell) const {
    std::uint64_t words[5] = {};
    for (int axis = N - 1; axis >= 0; --axis) {
      const std::int64_t first = layout().origin[Tree::kFirstAxis + axis];
      const std::int64_t found[] = {cell.v[axis], axis, tree_.label, first,
                                    first + layout().extent[Tree::kFirstAxis + axis]};
      const bool outside = !is_inside(cell, axis);
      for (int i = 0; i < 5; ++i)
        words[i] = outside ? static_cast<std::uint64_t>(found[i]) : words[i];
    }
    kernel_detail::fail_with_words("index {} is outside axis {} of {} ({} to {})", "iivii", words);
  }

  [[noreturn]] void refuse(const char* format, int number) const {
    const std::uint64_t words[] = {static_cast<std::uint64_t>(tree_.label),
                                   static_cast<std::uint64_t>(number)};
    kernel_detail::fail_with_words(format, "vi", words);
  }

  Word checked_level(int level) const {
    if (static_cast<Word>(level) >= layout().levels) refuse("{} has no level {}", level);
    return static_cast<Word>(level);
  }

  // The stored levels down to the user's `level`.
  Word depth_of(int level) const {
    return checked_level(level) + 1 == layout().levels ? layout().depth
                                                       : static_cast<Word>(level) + 1;
  }

  void check_lists() const {
    if (layout().depth == layout().levels) {
      refuse("{} has no lists: none of its {} levels is dynamic", levels());
    }
  }

  Tree tree_{};
};

}  // namespace kiln

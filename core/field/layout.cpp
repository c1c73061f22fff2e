#include <algorithm>
#include <bit>
#include <cmath>
#include <kiln/layout.hpp>
#include <limits>

#include "core/field/field_plan.hpp"
#include "platform/fail.hpp"

namespace kiln {
namespace {

using Limits = std::numeric_limits<std::int32_t>;

// A list's table of chunks then takes no more room than its last chunk wastes.
std::int64_t default_chunk(std::int64_t most_cells) {
  constexpr std::uint64_t kLeast = 32;
  const auto root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(most_cells)));
  return static_cast<std::int64_t>(std::max(kLeast, std::bit_ceil(root)));
}

}  // namespace

Layout::Layout(int axes) : axes_(axes) {
  if (axes < 0 || axes > device_abi::kMaxRank) {
    fail(ErrorCode::invalid_argument, "a layout cannot have {} axes; the most is {}", axes,
         device_abi::kMaxRank);
  }
  for (int axis = 0; axis < axes; ++axis) {
    origin_.push_back(0);
    extents_.push_back(1);
  }
}

Layout Layout::dense(const Shape& extents) const { return with(LevelKind::dense, extents); }

Layout Layout::pointer(const Shape& extents) const { return with(LevelKind::pointer, extents); }

Layout Layout::bitmasked(const Shape& extents) const { return with(LevelKind::bitmasked, extents); }

Layout Layout::dynamic(std::int64_t most_cells, std::int64_t chunk) const {
  constexpr std::int64_t kMostCells = std::int64_t{1} << 30;
  check_open();
  if (axes_ == device_abi::kMaxRank) {
    fail(ErrorCode::invalid_argument, "lists add an axis, and the layout already has {}", axes_);
  }
  if (most_cells < 1 || most_cells > kMostCells || chunk < 0) {
    fail(ErrorCode::invalid_argument,
         "lists cannot hold {} cells in chunks of {}; they hold 1 to 2^30, in chunks of at least 1",
         most_cells, chunk);
  }
  Layout longer = *this;
  longer.levels_.push_back({LevelKind::dynamic, Shape{most_cells},
                            std::min(chunk != 0 ? chunk : default_chunk(most_cells), most_cells)});
  longer.origin_.push_back(0);
  longer.extents_.push_back(most_cells);
  return longer;
}

Layout Layout::at(const Shape& origin) const {
  Layout moved = *this;
  const Shape first = for_each_axis(origin, "origin");
  for (int axis = 0; axis < axes_; ++axis) moved.origin_[axis] = first[axis];
  moved.check_ends();
  return moved;
}

Layout Layout::with(LevelKind kind, const Shape& extents) const {
  check_open();
  Layout longer = *this;
  const Level& level = longer.levels_.emplace_back(Level{kind, for_each_axis(extents, "extents")});
  for (int axis = 0; axis < axes_; ++axis) {
    if (level.extents[axis] < 1 || level.extents[axis] > Limits::max()) {
      fail(ErrorCode::invalid_argument, "a level cannot have extent {} on axis {}",
           level.extents[axis], axis);
    }
    longer.extents_[axis] *= level.extents[axis];
  }
  longer.check_ends();
  return longer;
}

Shape Layout::for_each_axis(const Shape& values, const char* what) const {
  if (axes_ == 0 || (values.rank() != 1 && values.rank() != axes_)) {
    fail(ErrorCode::invalid_argument, "a layout of {} axes cannot have the {} {}", axes_, what,
         values.to_string());
  }
  Shape all;
  for (int axis = 0; axis < axes_; ++axis) all.push_back(values[values.rank() == 1 ? 0 : axis]);
  return all;
}

void Layout::check_open() const {
  if (rank() != axes_) {
    fail(ErrorCode::invalid_argument, "no level can follow the dynamic one of {}", to_string());
  }
}

void Layout::check_ends() const {
  for (int axis = 0; axis < axes_; ++axis) {
    if (extents_[axis] > Limits::max() || origin_[axis] < Limits::min() ||
        origin_[axis] > Limits::max() - extents_[axis]) {
      fail(ErrorCode::invalid_argument,
           "axis {} of a layout cannot have {} cells from {}: both ends and their distance must "
           "fit 32 bits",
           axis, extents_[axis], origin_[axis]);
    }
  }
}

std::string Layout::to_string() const {
  std::string text;
  for (const Level& level : levels_) text += (text.empty() ? "" : ".") + detail::describe(level);
  const bool moved = std::ranges::any_of(origin_, [](std::int64_t first) { return first != 0; });
  return moved ? text + " at " + origin_.to_string() : text;
}

}  // namespace kiln

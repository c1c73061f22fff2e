#include "core/field/field_plan.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>
#include <string_view>
#include <utility>

#include "core/tensor/layout.hpp"
#include "platform/fail.hpp"

namespace kiln::detail {
namespace {

constexpr int kLast = device_abi::kMaxRank - 1;
constexpr std::uint64_t kMostCellBytes = std::uint64_t{1} << 30U;

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// It stops at one past the most, so that it cannot overflow.
std::uint64_t times(std::uint64_t count, std::uint64_t factor) {
  return std::min(count * factor, kMostEntries + 1);
}

device_abi::FieldLevel make_level(LevelKind kind, const Shape& extents, int first_place) {
  device_abi::FieldLevel level{.kind = kind, .entries = 1, .extent = {1, 1, 1, 1}};
  for (int axis = 0; axis < extents.rank(); ++axis) {
    level.extent[first_place + axis] = static_cast<std::uint32_t>(extents[axis]);
    level.entries = static_cast<std::uint32_t>(times(level.entries, extents[axis]));
  }
  return level;
}

}  // namespace

std::string describe(const Layout::Level& level) {
  constexpr std::array kNames{"dense", "pointer", "bitmasked", "dynamic"};
  return kNames.at(static_cast<std::size_t>(level.kind)) + level.extents.to_string();
}

FieldPlan::FieldPlan(Layout layout, const ElementType& type)
    : layout_(std::move(layout)), type_(type) {
  if (layout_.levels().empty()) fail(ErrorCode::invalid_argument, "a field's layout needs a level");
  const std::uint64_t cell_bytes = checked_bytes(type.shape, type.scalar);
  if (cell_bytes == 0 || cell_bytes >= kMostCellBytes || type.shape.rank() > device_abi::kMaxRank) {
    fail(ErrorCode::invalid_argument, "a field cannot have cells of {}", type.to_string());
  }
  head_.cell_bytes = static_cast<std::uint32_t>(cell_bytes);
  add_levels();
  lay_out_nodes();

  words_.resize((sizeof head_ + (levels_.size() * sizeof(device_abi::FieldLevel))) /
                kTableWordBytes);
  std::memcpy(words_.data(), &head_, sizeof head_);
  std::memcpy(words_.data() + (sizeof head_ / kTableWordBytes), levels_.data(),
              levels_.size() * sizeof(device_abi::FieldLevel));
  digest_ = std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(words_.data()), std::span(words_).size_bytes()});
}

void FieldPlan::add_levels() {
  const int first_place = device_abi::kMaxRank - layout_.rank();
  for (const Layout::Level& level : layout_.levels()) {
    if (level.kind == LevelKind::dynamic) {
      levels_.push_back(
          make_level(level.kind, {((level.extents[0] - 1) / level.chunk) + 1}, kLast));
      levels_.push_back(make_level(LevelKind::dense, {level.chunk}, kLast));
    } else {
      levels_.push_back(make_level(level.kind, level.extents, first_place));
    }
    if (level.kind != LevelKind::dense) {
      head_.sparse_depth = static_cast<std::uint32_t>(levels_.size());
    }
  }
  head_.depth = static_cast<std::uint32_t>(levels_.size());
  head_.levels = static_cast<std::uint32_t>(layout_.levels().size());
  // A chunk's cells are not all active, but kernels deactivate on the level that points to it.
  if (head_.depth != head_.levels) --head_.sparse_depth;

  for (int place = 0; place < device_abi::kMaxRank; ++place) {
    const int axis = place - first_place;
    head_.origin[place] = axis < 0 ? 0 : static_cast<std::int32_t>(layout_.origin()[axis]);
    head_.extent[place] = axis < 0 ? 1 : static_cast<std::uint32_t>(layout_.extents()[axis]);
    std::uint32_t span = 1;
    for (auto& level : std::views::reverse(levels_)) {
      level.span[place] = std::exchange(span, span * level.extent[place]);
    }
  }
}

void FieldPlan::lay_out_nodes() {
  std::uint32_t first = 0;
  for (std::uint32_t end = 1; end <= depth(); ++end) {
    if (!level(end - 1).has_pool()) continue;
    (first == 0 ? head_.root_bytes : levels_[first - 1].child_bytes) = lay_out_node(first, end);
    pools_.push_back(first = end);
  }
  (first == 0 ? head_.root_bytes : levels_[first - 1].child_bytes) = lay_out_node(first, depth());
}

// Returns the size of a node that holds the levels from `first` up to `end`.
std::uint64_t FieldPlan::lay_out_node(std::uint32_t first, std::uint32_t end) {
  const std::uint64_t entries = entries_between(first, end);
  if (entries > kMostEntries) {
    fail(ErrorCode::invalid_argument,
         "the layout {} has 2^31 entries or more in one block, from level {} on; put a pointer "
         "level between them",
         layout_.to_string(), first);
  }
  const bool has_slots = end > first && level(end - 1).has_pool();
  std::uint64_t bytes =
      round_up(entries * (has_slots ? kTableWordBytes : head_.cell_bytes), kTableWordBytes);
  for (std::uint32_t number = first; number < end; ++number) {
    device_abi::FieldLevel& here = levels_[number];
    here.home = first;
    here.node_entries = static_cast<std::uint32_t>(entries_between(first, number + 1));
    here.marks = bytes;
    if (here.kind == LevelKind::bitmasked) bytes += 2 * kTableWordBytes * here.mask_words();
    if (here.kind == LevelKind::dynamic) bytes += kTableWordBytes * entries_between(first, number);
  }
  return has_slots ? bytes : round_up(bytes, type_.scalar.alignment);
}

std::string FieldPlan::description() const {
  return type_.to_string() + layout_.extents().to_string();
}

std::uint64_t FieldPlan::node_bytes(std::uint32_t pool) const {
  return pool == 0 ? head_.root_bytes : level(pool - 1).child_bytes;
}

bool FieldPlan::is_masked(std::uint32_t list) const {
  return list == depth() &&
         (level(list - 1).kind == LevelKind::bitmasked || depth() != head_.levels);
}

std::uint32_t FieldPlan::source_of(std::uint32_t list) const {
  std::uint32_t source = list - 1;
  while (source != 0 && level(source - 1).kind == LevelKind::dense) --source;
  return source;
}

std::uint64_t FieldPlan::entries_per_node(std::uint32_t list) const {
  const device_abi::FieldLevel& own = level(list - 1);
  if (!is_masked(list)) return own.node_entries;
  const std::uint32_t row = own.extent[kLast];
  return std::uint64_t{own.node_entries / row} * ((row + kMaskBits - 1) / kMaskBits);
}

std::uint32_t FieldPlan::most_entries(std::uint32_t list) const {
  const std::uint64_t entries =
      is_derived(list) ? times(entries_between(0, level(list - 1).home), entries_per_node(list))
                       : entries_between(0, list);
  return static_cast<std::uint32_t>(std::min(entries, kMostEntries));
}

std::uint64_t FieldPlan::entries_between(std::uint32_t first, std::uint32_t end) const {
  std::uint64_t entries = 1;
  for (; first < end; ++first) entries = times(entries, level(first).entries);
  return entries;
}

std::uint64_t FieldPlan::listed_cells() const {
  return is_masked(cell_list()) ? std::min(levels_.back().extent[kLast], kMaskBits)
                                : entries_between(cell_list(), depth());
}

Shape FieldPlan::own_axes(const std::uint32_t (&values)[device_abi::kMaxRank]) const {
  Shape own;
  for (int place = device_abi::kMaxRank - layout_.rank(); place < device_abi::kMaxRank; ++place)
    own.push_back(values[place]);
  return own;
}

std::optional<FieldPlan::Boxes> FieldPlan::boxes_of(int level) const {
  // From this size on, a list of the last level's blocks is small beside their cells.
  constexpr std::uint32_t kLeastBlock = 64;
  const auto number = static_cast<std::uint32_t>(level);
  if (number + 1 < head_.levels) return Boxes{number + 1, own_axes({1, 1, 1, 1})};
  std::uint32_t list = cell_list();
  if (is_masked(list)) {
    const std::uint32_t row = levels_.back().extent[kLast];
    return Boxes{list, own_axes({1, 1, 1, std::min(row, kMaskBits)}),
                 row <= kMaskBits || row % kMaskBits == 0};
  }
  if (list + 1 < depth() && levels_.back().entries >= kLeastBlock) list = depth() - 1;
  if (list == 0) return std::nullopt;
  return Boxes{list, own_axes(levels_[list - 1].span)};
}

bool FieldPlan::is_tiled_by(const FieldPlan& other, const Boxes& boxes) const {
  if (!boxes.on_a_grid || layout_.rank() != boxes.extents.rank() || boxes.extents.count() == 1 ||
      levels_.back().has_pool()) {
    return false;
  }
  const Shape block = own_axes(levels_.back().extent);
  bool whole = false;  // After an axis that the box extends along, it must have all of the others.
  for (int axis = 0; axis < block.rank(); ++axis) {
    const std::int64_t extent = boxes.extents[axis];
    const std::int64_t shift = layout_.origin()[axis] - other.layout_.origin()[axis];
    if (shift % extent != 0 || block[axis] % extent != 0 || (whole && block[axis] != extent))
      return false;
    whole = whole || extent > 1;
  }
  return true;
}

}  // namespace kiln::detail

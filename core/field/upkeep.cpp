#include "core/field/upkeep.hpp"

#include <algorithm>

#include "core/builtin/builtin_kernels.hpp"
#include "core/executor/access.hpp"
#include "core/recording/recording_state.hpp"

namespace kiln::detail {
namespace {

constexpr std::size_t kCount = offsetof(device_abi::List, count);
constexpr std::size_t kWork = offsetof(device_abi::List, work);
constexpr std::size_t kPool = offsetof(device_abi::LevelState, pool);
constexpr std::size_t kToSift = kPool + offsetof(device_abi::Pool, to_sift);

void collect(FieldState& field) {
  const FieldPlan& plan = field.plan();
  const FieldLauncher launcher(field, /*always=*/true);
  launcher.launch("begin_collection", {});
  for (std::uint32_t number = 0; number < plan.depth(); ++number) {
    const device_abi::FieldLevel& level = plan.level(number);
    if (level.kind != LevelKind::bitmasked) continue;
    launcher.repeat(launcher.for_cells("scrub"), level.home, kToSift, level.home,
                    {1, level.mask_words()}, {number});
  }
  // From the top down, since the children of a freed node are found by its zeroed slots.
  for (const std::uint32_t pool : plan.pools()) {
    launcher.repeat("sift", pool, kToSift, pool, {1}, {pool});
    launcher.repeat("zero_nodes", pool, kPool + offsetof(device_abi::Pool, to_zero), pool,
                    {1, plan.node_bytes(pool) / kTableWordBytes}, {pool, /*freed=*/true, 0});
    launcher.repeat("sweep", pool, kPool + offsetof(device_abi::Pool, to_sweep), pool, {1}, {pool});
  }
}

// Clears only the active entries of the first sparse level, where its list can name them.
void clear_root(FieldState& field, const FieldLauncher& launcher) {
  const FieldPlan& plan = field.plan();
  std::uint32_t list = 1;
  while (list < plan.depth() && plan.level(list - 1).kind == LevelKind::dense) ++list;
  const device_abi::FieldLevel& first = plan.level(list - 1);
  const std::uint32_t end = plan.pools().empty() ? plan.depth() : plan.pools().front();
  const std::uint64_t entry_bytes =
      plan.entries_between(list, end) *
      (plan.pools().empty() ? plan.head().cell_bytes : kTableWordBytes);

  std::uint64_t done_words = 0;
  if (first.kind != LevelKind::dense && !plan.is_masked(list) &&
      entry_bytes % kTableWordBytes == 0) {
    refresh_list(field, list);
    launcher.for_entries("zero_entries", list, {1, entry_bytes / kTableWordBytes},
                         {list, entry_bytes / kTableWordBytes});
    done_words = first.node_entries * (entry_bytes / kTableWordBytes);
  }
  const std::uint64_t rest = (plan.node_bytes(0) / kTableWordBytes) - done_words;
  launcher.for_entries("zero_nodes", 0, {1, rest}, {0, /*freed=*/false, done_words});
}

// A bitonic network in which every comparison points the same way, so it serves any count.
void sort_list(FieldState& field, std::uint32_t list) {
  const FieldLauncher launcher(field);
  launcher.launch("begin_sort", {}, {list});
  for (std::uint32_t half = 1; half < field.plan().most_entries(list); half *= 2) {
    launcher.repeat("sort_pairs", list, kWork, list, {1}, {list, (2 * half) - 1});
    for (std::uint32_t step = half / 2; step != 0; step /= 2) {
      launcher.repeat("sort_pairs", list, kWork, list, {1}, {list, step});
    }
  }
}

struct Change {
  FieldState* field = nullptr;
  bool activates = false;
  bool deactivates = false;
};

// One field can be given for several parameters.
std::vector<Change> changes_of(const ArgumentBlock& block) {
  std::vector<Change> changes;
  for (const ArgumentBlock::Reach& reach : block.reaches()) {
    const Slot& slot = block.slot(reach);
    if (!slot.activates && !slot.deactivates) continue;
    auto change = std::ranges::find(changes, reach.field, &Change::field);
    if (change == changes.end()) change = changes.insert(change, {reach.field});
    change->activates |= slot.activates;
    change->deactivates |= slot.deactivates;
  }
  return changes;
}

}  // namespace

FieldLauncher::FieldLauncher(FieldState& field, bool always) : field_(field), always_(always) {}

std::uint32_t FieldLauncher::word_bytes() const {
  return field_.plan().head().cell_bytes % kTableWordBytes == 0 ? kTableWordBytes : 1;
}

std::string FieldLauncher::for_cells(std::string_view name) const {
  return fmt::format("{}<uint{}_t>", name, 8 * word_bytes());
}

void FieldLauncher::launch(std::string_view name, const Range& range, Arguments arguments) const {
  launch(name, range, arguments, nullptr);
}

void FieldLauncher::repeat(std::string_view name, std::uint32_t list, std::size_t member,
                           std::uint32_t bound, const Range& box, Arguments arguments) const {
  const LaunchList boxes{{field_.memory().member(list, member), field_.plan().most_entries(bound)}};
  launch(name, box, arguments, &boxes);
}

void FieldLauncher::for_entries(std::string_view name, std::uint32_t list, const Range& box,
                                Arguments arguments) const {
  repeat(name, list, kCount, list, box, arguments);
}

void FieldLauncher::launch(std::string_view name, const Range& range, Arguments arguments,
                           const LaunchList* list) const {
  const auto handle = Access::make<SparseField>(field_.shared_from_this());
  std::vector<Argument> all{handle};
  all.insert(all.end(), arguments.begin(), arguments.end());
  field_.executor().builtins().field_kernel(name).launch(
      range, all, {.list = list, .always = always_, .any_field = true});
}

void refresh_list(FieldState& field, std::uint32_t list) {
  const FieldPlan& plan = field.plan();
  if (!plan.is_derived(list)) return;
  const std::uint32_t source = plan.source_of(list);
  refresh_list(field, source);
  {
    const Queue::Guard guard(field.executor().queue());
    field.memory().provide_list(list);
  }
  // An item takes up to 32 entries, which for a list with masks lie in one row.
  const std::uint64_t entries = plan.entries_between(source, list);
  const bool masked = plan.is_masked(list);
  const std::uint64_t row =
      masked ? plan.level(list - 1).extent[device_abi::kMaxRank - 1] : entries;
  const std::uint64_t pieces = (row + kMaskBits - 1) / kMaskBits;
  const FieldLauncher launcher(field);
  launcher.launch("begin_list", {}, {list, source});
  launcher.repeat("build_list", list, kWork, source, {1, entries / row * pieces},
                  {list, source, entries, row, masked});
}

void deactivate_all(FieldState& field) {
  const FieldPlan& plan = field.plan();
  RecordingState::queue_together(field.executor(), "deactivate_all", [&] {
    const FieldLauncher launcher(field);
    clear_root(field, launcher);
    for (const std::uint32_t pool : plan.pools()) {
      launcher.for_entries("zero_nodes", pool, {1, plan.node_bytes(pool) / kTableWordBytes},
                           {pool, /*freed=*/false, 0});
      launcher.repeat("zero_tags", pool, kPool + offsetof(device_abi::Pool, high), pool, {1},
                      {pool});
    }
    launcher.launch("end_clearing", {});
  });
}

void launch_over(FieldState& field, int level, KernelState& kernel,
                 std::span<const Argument> arguments) {
  ExecutorState& executor = field.executor();
  if (&executor != &kernel.executor()) {
    fail(ErrorCode::invalid_argument,
         "kernel '{}': the field of its range belongs to another executor",
         kernel.signature().name);
  }
  if (kernel.signature().has_group()) {
    fail(ErrorCode::invalid_argument,
         "kernel '{}' has a Group, so its range cannot be a field's active cells; give it a Range",
         kernel.signature().name);
  }
  const FieldPlan& plan = field.plan();
  const std::optional<FieldPlan::Boxes> boxes = plan.boxes_of(level);
  if (!boxes) {
    Shape end = plan.layout().origin();
    for (int axis = 0; axis < end.rank(); ++axis) end[axis] += plan.layout().extents()[axis];
    return kernel.launch({plan.layout().origin(), end}, arguments);
  }
  const FieldMemory& memory = field.memory();
  const LaunchList list{{memory.member(boxes->list, kCount), plan.most_entries(boxes->list)},
                        memory.member(boxes->list, offsetof(device_abi::List, entries)),
                        &field,
                        &*boxes};
  // Entries join a list in the order of a race, and the order of a sum would follow it.
  const bool sorts = executor.options().repeatable && kernel.reduces();
  if (!sorts && !plan.is_derived(boxes->list))
    return kernel.launch(boxes->extents, arguments, {.list = &list});
  RecordingState::queue_together(executor, kernel.signature().name, [&] {
    refresh_list(field, boxes->list);
    if (sorts) sort_list(field, boxes->list);
    kernel.launch(boxes->extents, arguments, {.list = &list});
  });
}

// The upkeep runs even if the launch fails, since it may have changed much by then.
void launch_and_keep_up(const ArgumentBlock& block, std::string_view name,
                        const std::function<void()>& submit) {
  const std::vector<Change> changes = changes_of(block);
  ExecutorState& executor = changes.front().field->executor();
  const bool recorded = RecordingState::is_replayable(executor);
  for (const Change& change : changes) {
    const Queue::Guard guard(executor.queue());
    FieldMemory& memory = change.field->memory();
    if (!change.activates) continue;
    if (change.deactivates) memory.allow_for_turnover();
    if (memory.can_grow()) executor.fields().watch(*change.field, recorded);
  }
  RecordingState::queue_together(executor, name, [&] {
    submit();
    for (const Change& change : changes) {
      if (change.deactivates) collect(*change.field);
      FieldLauncher(*change.field, /*always=*/true).launch("settle", {});
    }
  });
}

}  // namespace kiln::detail

// Making fields, and what the host does to their trees.
#include <algorithm>
#include <kiln/executor.hpp>

#include "core/executor/access.hpp"
#include "core/field/upkeep.hpp"
#include "core/recording/recording_state.hpp"

namespace kiln {
namespace {

using detail::FieldPlan;
using detail::FieldState;

FieldState& state_of(const std::shared_ptr<FieldState>& state) {
  return detail::required(state, "SparseField");
}

void check_level(const Layout& layout, int level) {
  if (level < 0 || level >= std::ssize(layout.levels())) {
    fail(ErrorCode::invalid_argument, "the layout {} has no level {}", layout.to_string(), level);
  }
}

// The lists from which the counts of all levels follow.
std::vector<std::uint32_t> counted_lists(const FieldPlan& plan) {
  std::vector<std::uint32_t> lists;
  for (std::uint32_t list = 1; list <= plan.depth(); ++list) {
    if (plan.level(list - 1).kind == LevelKind::bitmasked || plan.is_masked(list))
      lists.push_back(list);
  }
  return lists;
}

}  // namespace

SparseField Executor::field(const Layout& layout, const ElementType& type,
                            const FieldOptions& options) const {
  detail::ExecutorState& executor = detail::required(state_, "Executor");
  const auto state = std::make_shared<FieldState>(executor, layout, type, options);
  {
    const detail::Queue::Guard guard(executor.queue());
    executor.fields().add(state);
  }
  auto field = detail::Access::make<SparseField>(state);
  // As with zeros(), each replay makes it anew.
  if (detail::RecordingState::active(executor) != nullptr) field.deactivate_all();
  return field;
}

const Layout& SparseField::layout() const { return state_of(state_).plan().layout(); }

const ElementType& SparseField::element_type() const { return state_of(state_).plan().type(); }

ActiveRange::ActiveRange(const SparseField& field, int level)
    : state_(detail::Access::state(field)), level_(level) {}

ActiveRange SparseField::active() const {
  return active(static_cast<int>(layout().levels().size()) - 1);
}

ActiveRange SparseField::active(int level) const {
  check_level(layout(), level);
  return {*this, level};
}

void SparseField::deactivate_all() const { detail::deactivate_all(state_of(state_)); }

void SparseField::reserve(int level, std::uint64_t entries) const {
  check_level(layout(), level);
  const Layout::Level& own = layout().levels()[level];
  if (!state_->plan().level(level).has_pool()) {
    fail(ErrorCode::invalid_argument, "level {} of {} has no pool to reserve in", level,
         layout().to_string());
  }
  const std::uint64_t chunk = own.kind == LevelKind::dynamic ? own.chunk : 1;
  const detail::Queue::Guard guard(state_->executor().queue());
  state_->memory().reserve(level + 1, (entries / chunk) + (entries % chunk != 0 ? 1 : 0));
}

void SparseField::reserve(std::uint64_t entries) const {
  const std::vector<std::uint32_t>& pools = state_of(state_).plan().pools();
  if (pools.empty())
    fail(ErrorCode::invalid_argument, "{} has no pool to reserve in", layout().to_string());
  reserve(static_cast<int>(pools.back()) - 1, entries);
}

std::vector<LevelCounts> SparseField::counts() const {
  FieldState& field = state_of(state_);
  const FieldPlan& plan = field.plan();
  detail::ExecutorState& executor = field.executor();
  executor.refuse_in_recording("wait for a field's counts");
  detail::RecordingState::queue_together(executor, "counts", [&] {
    for (const std::uint32_t list : counted_lists(plan)) detail::refresh_list(field, list);
  });
  detail::FieldReading reading(state_);
  executor.wait();

  const detail::Queue::Guard guard(executor.queue());
  std::vector<LevelCounts> counts;
  LevelCounts above{1, 1, 1};
  for (std::uint32_t list = 1; list <= plan.depth(); ++list) {
    const device_abi::FieldLevel& level = plan.level(list - 1);
    const device_abi::LevelState& state = reading.states()[list];
    LevelCounts own{above.active * level.entries, above.allocated * level.entries,
                    above.capacity * level.entries};
    if (level.has_pool()) {
      own = {state.pool.live, state.pool.peak, field.memory().capacity(list)};
    } else if (plan.is_masked(list)) {
      own.active = (std::uint64_t{state.list.cells[1]} << 32U) + state.list.cells[0];
    } else if (level.kind == LevelKind::bitmasked) {
      own.active = state.list.count;
    }
    above = own;
    if (level.kind != LevelKind::dynamic) counts.push_back(own);
  }
  return counts;
}

}  // namespace kiln

#include "core/field/field_state.hpp"

#include <utility>

namespace kiln::detail {

FieldState::FieldState(ExecutorState& executor, const Layout& layout, const ElementType& type,
                       const FieldOptions& options)
    : executor_(executor.shared_from_this()), plan_(layout, type) {
  const Queue::Guard guard(executor.queue());
  memory_ =
      std::make_unique<FieldMemory>(executor.queue(), plan_, executor.options().memory, options);
}

FieldState::~FieldState() {
  const Queue::Guard guard(executor_->queue());
  executor_->fields().remove(*this);
  memory_.reset();
}

FieldReading::FieldReading(std::shared_ptr<FieldState> field)
    : field_(std::move(field)),
      staging_(field_->executor().queue(), field_->memory().states_bytes()) {
  Queue& queue = field_->executor().queue();
  const Queue::Guard guard(queue);
  const FieldMemory& memory = field_->memory();
  queue.device()->submit(
      CopyCommand{staging_.location(), memory.member(0, 0), memory.states_bytes()});
}

std::span<const device_abi::LevelState> FieldReading::states() {
  staging_.set_unused();
  return {reinterpret_cast<const device_abi::LevelState*>(staging_.data()),
          field_->plan().depth() + std::size_t{1}};
}

}  // namespace kiln::detail

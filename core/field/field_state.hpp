// What the handles of one field share.
#pragma once

#include <memory>

#include "core/executor/executor_state.hpp"
#include "core/executor/staging_buffer.hpp"
#include "core/field/field_memory.hpp"

namespace kiln::detail {

/// Make and destroy it without the lock.
class FieldState : public std::enable_shared_from_this<FieldState> {
 public:
  FieldState(ExecutorState& executor, const Layout& layout, const ElementType& type,
             const FieldOptions& options);
  ~FieldState();
  FieldState(const FieldState&) = delete;
  FieldState& operator=(const FieldState&) = delete;

  ExecutorState& executor() const { return *executor_; }
  const FieldPlan& plan() const { return plan_; }
  FieldMemory& memory() const { return *memory_; }

 private:
  std::shared_ptr<ExecutorState> executor_;
  FieldPlan plan_;
  std::unique_ptr<FieldMemory> memory_;
};

/// Queues a reading of a field's device_abi::LevelStates. Make and destroy it without the lock.
class FieldReading {
 public:
  explicit FieldReading(std::shared_ptr<FieldState> field);

  FieldState& field() const { return *field_; }
  /// Call it after a wait.
  std::span<const device_abi::LevelState> states();

 private:
  std::shared_ptr<FieldState> field_;
  StagingBuffer staging_;
};

}  // namespace kiln::detail

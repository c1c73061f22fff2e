// A pack: consecutive work items that run in step, one to a lane.
#pragma once

#include "compiler/cpu/lanes/plan.hpp"

namespace kiln::compiler::lanes {

/// The state of a pack's code as it is written, and the forms that it has of the item's values.
/// Whenever that code runs, at least one lane is active. Inactive lanes hold anything, even poison.
class Pack {
 public:
  using Emit = llvm::function_ref<void()>;
  using EmitLane = llvm::function_ref<void(llvm::Value* lane)>;

  Pack(const Plan& planned, unsigned lanes, llvm::IRBuilder<>& writer);

  const Plan& plan;
  const unsigned width;
  llvm::IRBuilder<>& builder;
  llvm::Value* active;  ///< The lanes that run the code being written, as a vector of i1.

  /// Whether every lane is known to be active.
  bool is_full() const;

  void set_run(const llvm::Value* value, Run run) { runs_[value] = run; }
  void set_vector(const llvm::Value* value, llvm::Value* vector) { vectors_[value] = vector; }

  Run run(llvm::Value* value) const;
  llvm::Value* first(llvm::Value* value) const { return run(value).first; }
  llvm::Value* vector(llvm::Value* value);
  /// One lane's value. `lane` is an i32, and must be active unless it is a constant.
  llvm::Value* in_lane(llvm::Value* value, llvm::Value* lane);
  /// Repeats an instruction for one lane.
  llvm::Instruction* repeat_in_lane(const llvm::Instruction& instruction, llvm::Value* lane);

  /// A struct becomes a struct of vectors.
  llvm::Type* widen(llvm::Type* type) const;
  /// 0, `stride`, 2 * `stride` and so on.
  llvm::Constant* steps(llvm::Type* type, std::int64_t stride) const;

  llvm::Value* bits(llvm::Value* mask);
  llvm::Value* any(llvm::Value* mask);
  llvm::Value* all(llvm::Value* mask);
  /// The active lanes for which `condition` is true.
  llvm::Value* active_where(llvm::Value* condition);

  /// Values cross the pack's branches in variables, which SROA later turns into phis.
  llvm::AllocaInst* variable(llvm::Type* type);
  llvm::Value* read(llvm::AllocaInst* variable);
  llvm::BasicBlock* new_block();
  void when(llvm::Value* condition, Emit then);
  void usually(llvm::Value* condition, Emit then, Emit otherwise);
  /// A loop over the active lanes, from the lowest.
  void for_active_lanes(EmitLane body);

 private:
  using Repeats = llvm::SmallDenseMap<llvm::Value*, llvm::Value*>;
  llvm::Value* in_lane(llvm::Value* value, llvm::Value* lane, Repeats& repeats);
  llvm::Value* extract(llvm::Value* vector, llvm::Value* lane);

  llvm::DenseMap<const llvm::Value*, Run> runs_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> vectors_;
};

/// Whether a lane's value is better worked out again in scalars than taken from a vector.
bool is_address_arithmetic(const llvm::Instruction& instruction, const Shapes& shapes);

}  // namespace kiln::compiler::lanes

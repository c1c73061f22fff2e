#include "compiler/cpu/lanes/hoist.hpp"

#include <llvm/Analysis/ValueTracking.h>

#include "compiler/cpu/lanes/checks.hpp"

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;

class Hoister {
 public:
  Hoister(const Shapes& shapes, llvm::IRBuilder<>& builder, llvm::ArrayRef<Value*> arguments,
          Value* last_lane)
      : shapes_(shapes), builder_(builder), arguments_(arguments), last_lane_(last_lane) {}

  // Null unless a false answer all but means that an item fails.
  Value* passes(Value* fails) {
    auto* test = llvm::dyn_cast<llvm::ICmpInst>(fails);
    const bool compares = test != nullptr && !shapes_(test).varying() &&
                          is_affine(test->getOperand(0)) && is_affine(test->getOperand(1));
    if (!compares && !(shapes_(fails).uniform() && is_affine(fails))) return nullptr;
    const Run run = run_of(fails);
    return builder_.CreateAnd(run.holds, builder_.CreateFreeze(builder_.CreateNot(run.first)));
  }

 private:
  // In the index, and worked out from the parameters alone.
  bool is_affine(const Value* value) {
    const auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (shapes_(value).when > Shape::unless_it_wraps) return false;
    if (instruction == nullptr) return true;
    if (const auto known = affine_.find(value); known != affine_.end()) return known->second;
    const bool affine =
        !instruction->mayReadOrWriteMemory() && llvm::isSafeToSpeculativelyExecute(instruction) &&
        llvm::all_of(instruction->operands(), [&](Value* operand) { return is_affine(operand); });
    return affine_[value] = affine;
  }

  Run run_of(Value* value) {
    if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(value)) {
      return {arguments_[parameter->getArgNo()], builder_.getTrue()};
    }
    const auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr) return {value, builder_.getTrue()};
    if (const auto known = runs_.find(value); known != runs_.end()) return known->second;
    const Run run = emit_run(
        builder_, *instruction, shapes_, [&](Value* operand) { return run_of(operand); },
        last_lane_);
    return runs_[value] = run;
  }

  const Shapes& shapes_;
  llvm::IRBuilder<>& builder_;
  llvm::ArrayRef<Value*> arguments_;
  Value* last_lane_;
  llvm::DenseMap<const Value*, bool> affine_;
  llvm::DenseMap<const Value*, Run> runs_;
};

const Step* taken_next(const Step& step) {
  return !step.children.empty() && step.children.back()->always ? step.children.back() : nullptr;
}

}  // namespace

Hoisted hoist_checks(const Flow& flow, const Shapes& shapes, llvm::IRBuilder<>& builder,
                     llvm::ArrayRef<Value*> arguments, Value* last_lane) {
  Hoister hoister(shapes, builder, arguments, last_lane);
  Hoisted hoisted{builder.getTrue()};
  for (const Step* step = &flow.entry(); step != nullptr; step = taken_next(*step)) {
    for (Instruction& instruction : llvm::make_early_inc_range(*step->block)) {
      Value* passes = is_check(instruction) ? hoister.passes(instruction.getOperand(0)) : nullptr;
      if (passes == nullptr) continue;
      hoisted = {builder.CreateAnd(hoisted.pass, passes), hoisted.count + 1};
      instruction.eraseFromParent();
    }
  }
  return hoisted;
}

}  // namespace kiln::compiler::lanes

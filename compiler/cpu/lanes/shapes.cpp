#include "compiler/cpu/lanes/shapes.hpp"

namespace kiln::compiler::lanes {

// Starts from the hope that all is uniform, and repeats until nothing more is found to differ.
Shapes::Shapes(const Flow& flow, const Locals& locals, const llvm::Argument& along) : flow_(flow) {
  shapes_[&along] = {Shape::always, 1};
  for (const auto& [root, memory] : locals.all()) {
    shapes_[root] = {Shape::always, static_cast<std::int64_t>(memory.stride)};
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const llvm::BasicBlock* block : flow.blocks()) {
      for (const llvm::Instruction& instruction : *block) {
        if (llvm::isa<llvm::AllocaInst>(instruction)) continue;
        const Shape shape = derive(instruction);
        const auto [known, is_new] = shapes_.try_emplace(&instruction, shape);
        changed = changed || is_new || known->second != shape;
        known->second = shape;
      }
      if (!(*this)(block->getTerminator()).uniform()) split_at(flow.step_of(block));
    }
  }
}

Shape Shapes::derive(const llvm::Instruction& instruction) const {
  if (shapes_.lookup_or(&instruction, kUniform).varying()) return {};
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
  if (phi == nullptr) {
    // Doing these once is not the same as doing them for each lane.
    const bool counts = instruction.isAtomic() || instruction.isVolatile() ||
                        (llvm::isa<llvm::CallInst>(instruction) &&
                         llvm::cast<llvm::CallInst>(instruction).onlyAccessesInaccessibleMemory() &&
                         instruction.mayWriteToMemory());
    return counts ? Shape{} : derive_shape(instruction, *this);
  }
  if (is_join(phi->getParent())) return {};
  std::optional<Shape> common;
  for (const llvm::Value* incoming : phi->incoming_values()) {
    if (llvm::isa<llvm::Instruction>(incoming) && !shapes_.contains(incoming)) continue;
    const Shape shape = (*this)(incoming);
    if (shape.when != Shape::always || common.value_or(shape) != shape) return {};
    common = shape;
  }
  return common.value_or(Shape{});
}

void Shapes::split_at(const Step& step) {
  if (!splits_.insert(&step).second) return;
  if (step.body != nullptr) {
    llvm::SmallVector<llvm::BasicBlock*> exits;
    flow_.loop_of(step).getExitBlocks(exits);
    joins_.insert_range(exits);
  }
  const Split split = follow_split(step);
  for (const Step* join : split.joins) joins_.insert(join->block);
  for (const Step* apart : split.apart) {
    if (flow_.dominates(*apart->parent, step)) partial_.insert(apart);
  }
  if (split.reunion == nullptr && step.loop != nullptr) split_at(*step.loop);
}

}  // namespace kiln::compiler::lanes

#include "compiler/cpu/lanes/flow.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/ProfDataUtils.h>

#include <map>

namespace kiln::compiler::lanes {
namespace {

bool is_rare(const llvm::BasicBlock& block) {
  constexpr std::uint64_t kLongOdds = 100;
  const llvm::BasicBlock* from = block.getSinglePredecessor();
  std::uint64_t taken = 0;
  std::uint64_t other = 0;
  if (from == nullptr || !llvm::extractBranchWeights(*from->getTerminator(), taken, other)) {
    return false;
  }
  if (from->getTerminator()->getSuccessor(0) != &block) std::swap(taken, other);
  return taken * kLongOdds < other;
}

}  // namespace

// Each edge out of `from` carries a label of its own, which spreads forwards. Where two labels meet
// is a join, and a new label starts there.
Split follow_split(const Step& from) {
  struct Arrival {
    const Step* step;
    int label;
    bool mixed = false;
  };
  std::map<std::size_t, Arrival> pending;
  bool some_ended = false;
  const auto send = [&](const Step* to, int label) {
    if (to == nullptr) {
      some_ended = true;
      return;
    }
    Arrival& arrival = pending.try_emplace(to->order, Arrival{to, label}).first->second;
    arrival.mixed = arrival.mixed || arrival.label != label;
  };
  int labels = 0;
  for (const Step* to : from.next) send(to, labels++);

  Split split;
  while (!pending.empty()) {
    const Arrival arrival = pending.extract(pending.begin()).mapped();
    if (arrival.mixed) split.joins.push_back(arrival.step);
    if (pending.empty() && !some_ended) {
      split.reunion = arrival.step;
      break;
    }
    split.apart.push_back(arrival.step);
    const int label = arrival.mixed ? labels++ : arrival.label;
    for (const Step* to : arrival.step->next) send(to, label);
  }
  return split;
}

Flow::Flow(llvm::Function& item) : dominators_(item), loops_(dominators_) {
  llvm::append_range(blocks_, llvm::ReversePostOrderTraversal<llvm::Function*>(&item));
  const auto add = [&](llvm::BasicBlock* block, const llvm::Loop* level) {
    return &steps_.emplace_back(
        Step{.block = block, .loop = of_loop_.lookup(level), .order = steps_.size()});
  };
  for (llvm::BasicBlock* block : blocks_) {
    const llvm::Loop* level = loops_.getLoopFor(block);
    Step* loop = loops_.isLoopHeader(block) ? add(block, level->getParentLoop()) : nullptr;
    if (loop != nullptr) of_loop_[level] = loop;
    of_block_[block] = add(block, level);
    if (loop != nullptr) loop->body = &steps_.back();
  }
  for (Step& step : steps_) link(step);
  for (const Step& step : steps_) {
    const Step* reunion = follow_split(step).reunion;
    if (reunion != nullptr && reunion->parent == &step) steps_[reunion->order].always = true;
  }
}

// The step of `level` that holds the block, or null.
Step* Flow::step_within(const llvm::Loop* level, const llvm::BasicBlock* block) const {
  const llvm::Loop* loop = loops_.getLoopFor(block);
  if (loop == level) return of_block_.at(block);
  while (loop != nullptr && loop->getParentLoop() != level) loop = loop->getParentLoop();
  return of_loop_.lookup(loop);
}

void Flow::link(Step& step) {
  const llvm::Loop* level = step.loop != nullptr ? &loop_of(*step.loop) : nullptr;
  const llvm::BasicBlock* first = level != nullptr ? level->getHeader() : entry().block;
  llvm::SmallVector<llvm::BasicBlock*> targets;
  if (step.body != nullptr) {
    loop_of(step).getExitBlocks(targets);
  } else {
    llvm::append_range(targets, llvm::successors(step.block));
  }
  for (const llvm::BasicBlock* target : targets) {
    step.next.push_back(target == first ? nullptr : step_within(level, target));
  }
  if (targets.empty()) step.next.push_back(nullptr);
  if (step.block == first) return;
  Step* parent = step_within(level, dominators_.getNode(step.block)->getIDom()->getBlock());
  step.parent = parent;
  step.rare = parent->body == nullptr && is_rare(*step.block);
  parent->children.push_back(&step);
}

}  // namespace kiln::compiler::lanes

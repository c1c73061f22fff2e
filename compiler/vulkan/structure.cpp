#include "compiler/vulkan/structure.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <deque>
#include <map>
#include <set>

#include "compiler/diagnostics.hpp"

namespace kiln::compiler::vulkan {
namespace {

using Block = const llvm::BasicBlock*;
using Blocks = std::deque<Block>;
using Steps = std::vector<Step>;
using Kind = Step::Kind;

// Every bounds check nests what follows it, and lavapipe silently ignores conditions past 80 deep.
// So past this depth, blocks follow each other, each under its own flag.
constexpr int kDeepestNest = 32;
constexpr unsigned kDeepestLoop = 32;

// Where control may want to go after some steps. Null stands for the function's end.
using Pending = std::set<Block>;

class Structurer {
 public:
  explicit Structurer(llvm::Function& function) : dominators_(function), loops_(dominators_) {
    for (Block block : llvm::ReversePostOrderTraversal(&function)) {
      if (loops_.getLoopDepth(block) > kDeepestLoop) {
        refuse(*block->getTerminator(), "loops nested over 32 deep are not supported on Vulkan");
      }
      if (!block->isEntryBlock()) adopt(block);
    }
  }

  Steps run(Block entry) {
    Steps steps;
    place(entry, steps, 0, nullptr);
    finish(steps);
    lower_flags(nullptr, steps);
    return steps;
  }

 private:
  // The loop in whose body the block, or the loop that it heads, is placed.
  const llvm::Loop* loop_around(Block block) const {
    const llvm::Loop* loop = loops_.getLoopFor(block);
    return loops_.isLoopHeader(block) ? loop->getParentLoop() : loop;
  }

  void adopt(Block block) {
    Block dominator = dominators_[block]->getIDom()->getBlock();
    const llvm::Loop* left = loops_.getLoopFor(dominator);
    if (left == loop_around(block)) return children_[dominator].push_back(block);
    while (left->getParentLoop() != loop_around(block)) left = left->getParentLoop();
    after_loop_[left->getHeader()].push_back(block);
  }

  bool is_back_edge(Block from, Block to) const {
    return loops_.isLoopHeader(to) && loops_.getLoopFor(to)->contains(from);
  }

  bool is_only_way_in(Block from, Block to) const {
    return llvm::count_if(llvm::predecessors(to),
                          [&](Block other) { return !is_back_edge(other, to); }) == 1 &&
           llvm::is_contained(llvm::predecessors(to), from);
  }

  // Adds the steps for when `block` is known to run. If there is a `later`, the blocks that it
  // dominates go there instead.
  Pending place(Block block, Steps& steps, int depth, Blocks* later) {
    if (!loops_.isLoopHeader(block)) return place_once(block, steps, depth, later);
    Step loop{Kind::loop, block};
    Pending pending = place_once(block, loop.body, depth + 1, nullptr);
    pending.erase(block);
    steps.push_back(std::move(loop));
    return place_all(after_loop_[block], std::move(pending), steps, depth, later);
  }

  Pending place_once(Block block, Steps& steps, int depth, Blocks* later) {
    steps.push_back({Kind::run, block});
    Blocks& children = children_[block];
    Pending pending;
    const auto go = [&](Block target, Steps& arm, bool may_nest) {
      // Setting a loop's phis is harmless if it ends, and then they do not wait for the condition.
      Steps& where = is_back_edge(block, target) ? steps : arm;
      if (!target->phis().empty()) where.push_back({Kind::leave, block, target});
      const auto child = llvm::find(children, target);
      if (may_nest && child != children.end() && is_only_way_in(block, target)) {
        children.erase(child);
        pending.merge(place(target, arm, depth + 1, nullptr));
      } else {
        arm.push_back({is_back_edge(block, target) ? Kind::repeat : Kind::raise, target});
        pending.insert(target);
      }
    };
    const llvm::Instruction* end = block->getTerminator();
    if (end->getNumSuccessors() == 2) {
      Step choice{Kind::choose, block};
      go(end->getSuccessor(0), choice.body, depth < kDeepestNest);
      go(end->getSuccessor(1), choice.otherwise, depth < kDeepestNest);
      steps.push_back(std::move(choice));
    } else if (end->getNumSuccessors() == 1) {
      go(end->getSuccessor(0), steps, false);
    } else {
      pending.insert(nullptr);
    }
    return place_all(children, std::move(pending), steps, depth, later);
  }

  Pending place_all(Blocks blocks, Pending pending, Steps& steps, int depth, Blocks* later) {
    if (later != nullptr) {
      later->insert(later->end(), blocks.begin(), blocks.end());
      return pending;
    }
    while (!blocks.empty()) {
      Block block = blocks.front();
      blocks.pop_front();
      pending.erase(block);
      if (pending.empty()) {
        pending = place(block, steps, depth, nullptr);
        continue;
      }
      Step guard{Kind::guard, block};
      Blocks dominated;
      pending.merge(
          place(block, guard.body, depth + 1, depth < kDeepestNest ? nullptr : &dominated));
      blocks.insert(blocks.begin(), dominated.begin(), dominated.end());
      steps.push_back(std::move(guard));
      guarded_.insert(block);
      flags_[loop_around(block)].push_back(block);
    }
    return pending;
  }

  void lower_flags(const llvm::Loop* loop, Steps& steps) {
    Steps lowering;
    for (Block block : flags_[loop]) lowering.push_back({Kind::lower, block});
    steps.insert(steps.begin(), lowering.begin(), lowering.end());
  }

  // Only now is it known which flags are read.
  void finish(Steps& steps) {
    std::erase_if(steps, [&](const Step& step) {
      return step.kind == Kind::raise && !guarded_.contains(step.block);
    });
    for (Step& step : steps) {
      finish(step.body);
      finish(step.otherwise);
      if (step.kind == Kind::loop) lower_flags(loops_.getLoopFor(step.block), step.body);
    }
  }

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  // Both list blocks so that each comes after those that lead to it.
  std::map<Block, Blocks> children_;
  std::map<Block, Blocks> after_loop_;
  std::set<Block> guarded_;
  std::map<const llvm::Loop*, Blocks> flags_;
};

}  // namespace

std::vector<Step> structure(llvm::Function& function) {
  return Structurer(function).run(&function.getEntryBlock());
}

}  // namespace kiln::compiler::vulkan

#include "compiler/cpu/lanes/choices.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned kMostChoices = 3;
constexpr std::size_t kLongestSlice = 16;

struct ChosenLoad {
  llvm::LoadInst* load;
  /// The condition of the selects that choose, or null where the phis of the load's block do.
  Value* condition = nullptr;
  /// What leads from them to the address, each after its operands.
  std::vector<Instruction*> slice;
};

bool is_choice(const Instruction& instruction) {
  return llvm::isa<llvm::SelectInst, llvm::PHINode>(instruction);
}

// Returns whether the value would keep a stride, were the choice made.
bool add_to_slice(Value* value, const Shapes& shapes, ChosenLoad& chosen) {
  if (!shapes(value).varying()) return true;
  auto* instruction = llvm::cast<Instruction>(value);
  if (chosen.slice.size() == kLongestSlice) return false;
  auto operands = instruction->operands();
  if (auto* select = llvm::dyn_cast<llvm::SelectInst>(instruction)) {
    if (chosen.condition != nullptr && chosen.condition != select->getCondition()) return false;
    chosen.condition = select->getCondition();
    operands = llvm::drop_begin(operands);
  } else if (!llvm::isa<llvm::PHINode, llvm::GetElementPtrInst>(instruction) &&
             instruction->getOpcode() != Instruction::Add) {
    return false;
  }
  for (Value* operand : operands) {
    if (is_choice(*instruction) ? shapes(operand).varying()
                                : !add_to_slice(operand, shapes, chosen)) {
      return false;
    }
  }
  chosen.slice.push_back(instruction);
  return true;
}

// Whether the load can be made at the end of each block before its own.
bool can_move_up(const ChosenLoad& chosen, const Flow& flow) {
  const llvm::BasicBlock* block = chosen.load->getParent();
  const auto is_ready = [&](const Value* operand) {
    const auto* made = llvm::dyn_cast<Instruction>(operand);
    return made == nullptr || made->getParent() != block || llvm::is_contained(chosen.slice, made);
  };
  return flow.step_of(block).parent != nullptr && llvm::pred_size(block) <= kMostChoices &&
         llvm::all_of(
             llvm::predecessors(block),
             [&](const llvm::BasicBlock* from) { return from->getSingleSuccessor() != nullptr; }) &&
         llvm::all_of(chosen.slice,
                      [&](const Instruction* step) {
                        return step->getParent() == block &&
                               llvm::all_of(step->operands(), is_ready);
                      }) &&
         std::none_of(block->begin(), llvm::BasicBlock::const_iterator(chosen.load->getIterator()),
                      std::mem_fn(&Instruction::mayHaveSideEffects));
}

std::optional<ChosenLoad> find_choice(llvm::LoadInst& load, const Flow& flow,
                                      const Shapes& shapes) {
  ChosenLoad chosen{&load};
  if (!load.isSimple() || !add_to_slice(load.getPointerOperand(), shapes, chosen) ||
      llvm::none_of(chosen.slice, [](const Instruction* step) { return is_choice(*step); })) {
    return {};
  }
  const bool by_phis = llvm::any_of(chosen.slice, llvm::IsaPred<llvm::PHINode>);
  const bool by_selects = chosen.condition != nullptr;
  if (by_phis && (by_selects || !can_move_up(chosen, flow))) return {};
  return chosen;
}

void split(const ChosenLoad& chosen) {
  llvm::LoadInst& load = *chosen.load;
  Instruction* if_true = nullptr;
  Instruction* if_false = nullptr;
  if (chosen.condition != nullptr) {
    // A poisoned condition would have made the load undefined, so it may be branched on.
    llvm::SplitBlockAndInsertIfThenElse(chosen.condition, load.getIterator(), &if_true, &if_false);
  }
  llvm::PHINode* loaded = llvm::PHINode::Create(load.getType(), 2, "", load.getParent()->begin());
  for (llvm::BasicBlock* from : llvm::predecessors(load.getParent())) {
    llvm::IRBuilder<> builder(from->getTerminator());
    llvm::DenseMap<Value*, Value*> copies;
    const auto copy = [&](const Instruction& original) {
      Instruction* made = builder.Insert(original.clone());
      for (llvm::Use& operand : made->operands()) operand = copies.lookup_or(operand, operand);
      return made;
    };
    for (Instruction* step : chosen.slice) {
      Value* value = nullptr;
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(step)) {
        value = phi->getIncomingValueForBlock(from);
      } else {
        value =
            is_choice(*step) ? step->getOperand(from == if_true->getParent() ? 1 : 2) : copy(*step);
      }
      copies[step] = value;
    }
    loaded->addIncoming(copy(load), from);
  }
  load.replaceAllUsesWith(loaded);
}

}  // namespace

bool split_chosen_loads(const Flow& flow, const Shapes& shapes) {
  std::vector<ChosenLoad> found;
  for (llvm::BasicBlock* block : flow.blocks()) {
    for (Instruction& instruction : *block) {
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      if (load == nullptr) continue;
      if (std::optional<ChosenLoad> chosen = find_choice(*load, flow, shapes)) {
        found.push_back(std::move(*chosen));
      }
    }
  }
  // Those that cut blocks in two come last. The old loads stay, since one may be a condition.
  std::ranges::stable_partition(found, [](const ChosenLoad& c) { return c.condition == nullptr; });
  for (const ChosenLoad& chosen : found) split(chosen);
  return !found.empty();
}

}  // namespace kiln::compiler::lanes

#include "compiler/groups/crossing.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/groups/barriers.hpp"
#include "compiler/groups/uniformity.hpp"

namespace kiln::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr int kMostRepeatedInstructions = 32;

std::vector<Instruction*> instructions_of(llvm::Function& function) {
  std::vector<Instruction*> all;
  llvm::append_range(all, llvm::make_pointer_range(llvm::instructions(function)));
  return all;
}

// A phi reads its value at the end of the block that brings it.
Instruction* place_of(const llvm::Use& use) {
  auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
  return phi != nullptr ? phi->getIncomingBlock(use)->getTerminator()
                        : llvm::cast<Instruction>(use.getUser());
}

bool is_cheap(const Instruction& instruction) {
  if (!instruction.getType()->isIntOrPtrTy()) return false;
  if (llvm::isa<llvm::BinaryOperator>(instruction)) {
    return !instruction.isIntDivRem() || llvm::isa<llvm::Constant>(instruction.getOperand(1));
  }
  return llvm::isa<llvm::GetElementPtrInst, llvm::ICmpInst, llvm::SelectInst, llvm::TruncInst,
                   llvm::ZExtInst, llvm::SExtInst, llvm::AddrSpaceCastInst, llvm::MinMaxIntrinsic>(
      instruction);
}

// Leaves each barrier alone at the end of a block, whose successor has no other predecessor.
std::vector<Instruction*> isolate_barriers(llvm::Function& item) {
  llvm::removeUnreachableBlocks(item);
  std::vector<Instruction*> barriers = instructions_of(item);
  std::erase_if(barriers, [](const Instruction* each) { return !is_barrier(*each); });
  for (Instruction* barrier : barriers) {
    barrier->getParent()->splitBasicBlock(barrier->getNextNode());
  }
  return barriers;
}

class CrossingFinder {
 public:
  CrossingFinder(llvm::Function& item, int rank)
      : item_(item),
        calls_(isolate_barriers(item)),
        uniformity_(item, rank, Uniformity::Races::absent),
        despite_races_(item, rank, Uniformity::Races::possible) {}

  Crossings run() {
    for (Instruction* call : calls_) add_barrier(*call);
    std::vector<Instruction*> locals = instructions_of(item_);
    llvm::erase_if(locals, std::not_fn(llvm::IsaPred<llvm::AllocaInst>));
    for (Instruction* local : locals) add_local(*llvm::cast<llvm::AllocaInst>(local));
    for (Instruction* call : calls_) remove(*call);
    for (Instruction* instruction : instructions_of(item_)) repeat_after_barriers(*instruction);
    const std::vector<Instruction*> all = instructions_of(item_);
    for (Instruction* instruction : llvm::reverse(all)) {
      if (llvm::isInstructionTriviallyDead(instruction) && is_cheap(*instruction)) {
        instruction->eraseFromParent();
      }
    }
    demote_values();
    return std::move(found_);
  }

 private:
  void add_barrier(Instruction& call) {
    BasicBlock* before = call.getParent();
    numbers_[before->getSingleSuccessor()] = found_.barriers.size();
    found_.barriers.push_back(
        {before, before->getSingleSuccessor(), site_of(call), despite_races_.is_partial(before)});
  }

  unsigned add_variable(llvm::AllocaInst* memory, Kept kept, llvm::BitVector crosses) {
    found_.variables.push_back({memory, kept, std::move(crosses)});
    return found_.variables.size() - 1;
  }

  // The barriers on the ways back from the start of `blocks`. A way ends where `is_source` holds.
  llvm::BitVector crossed(std::vector<const BasicBlock*> blocks,
                          llvm::function_ref<bool(const BasicBlock*)> is_source) const {
    llvm::BitVector barriers(calls_.size());
    llvm::DenseSet<const BasicBlock*> seen;
    while (!blocks.empty()) {
      const BasicBlock* block = blocks.back();
      blocks.pop_back();
      if (!seen.insert(block).second) continue;
      if (const auto number = numbers_.find(block); number != numbers_.end()) {
        barriers.set(number->second);
      }
      for (const BasicBlock* before : llvm::predecessors(block)) {
        if (!is_source(before)) blocks.push_back(before);
      }
    }
    return barriers;
  }

  template <class Uses>
  llvm::BitVector crossed(const Instruction& value, const Uses& uses) const {
    std::vector<const BasicBlock*> blocks;
    for (const llvm::Use& use : uses) {
      const BasicBlock* block = place_of(use)->getParent();
      if (block != value.getParent()) blocks.push_back(block);
    }
    return crossed(std::move(blocks),
                   [&](const BasicBlock* block) { return block == value.getParent(); });
  }

  void add_local(llvm::AllocaInst& local) {
    llvm::SmallSetVector<Value*, 8> addresses;
    addresses.insert(&local);
    llvm::DenseMap<const BasicBlock*, const Instruction*> starts;
    std::vector<const Instruction*> users;
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (std::size_t next = 0; next < addresses.size(); ++next) {
      for (llvm::User* user : addresses[next]->users()) {
        const auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user);
        if (marker == nullptr) {
          users.push_back(llvm::cast<Instruction>(user));
          if (user->getType()->isPointerTy()) addresses.insert(user);
        } else if (marker->getIntrinsicID() == llvm::Intrinsic::lifetime_start) {
          starts[marker->getParent()] = marker;
        }
      }
    }
    std::vector<const BasicBlock*> blocks;
    for (const Instruction* user : users) {
      const Instruction* start = starts.lookup(user->getParent());
      if (start == nullptr || user->comesBefore(start)) blocks.push_back(user->getParent());
    }
    llvm::BitVector barriers =
        crossed(std::move(blocks), [&](const BasicBlock* block) { return starts.contains(block); });
    if (llvm::PointerMayBeCaptured(&local, true)) barriers.set();
    if (barriers.none()) return;
    for (llvm::User* user : llvm::make_early_inc_range(local.users())) {
      if (llvm::isa<llvm::LifetimeIntrinsic>(user))
        llvm::cast<Instruction>(user)->eraseFromParent();
    }
    add_variable(&local, Kept::local, std::move(barriers));
  }

  void remove(Instruction& call) {
    const unsigned number = numbers_.lookup(call.getParent()->getSingleSuccessor());
    Crossings::Barrier& barrier = found_.barriers[number];
    if (const std::optional<Slot> reduction = combination_of(call)) {
      Value* own = call.getOperand(kCombinedOperand);
      llvm::IRBuilder<> builder(&item_.getEntryBlock().front());
      llvm::AllocaInst* numbers = builder.CreateAlloca(own->getType());
      llvm::AllocaInst* total = builder.CreateAlloca(own->getType());
      builder.SetInsertPoint(&call);
      builder.CreateStore(own, numbers);
      builder.SetInsertPoint(&barrier.after->front());
      Value* before = builder.CreateLoad(own->getType(), numbers);
      Value* all = builder.CreateLoad(own->getType(), total);
      results_[before] = true;
      results_[all] = false;
      for (llvm::User* user : llvm::make_early_inc_range(call.users())) {
        auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(user);
        if (part == nullptr) continue;
        part->replaceAllUsesWith(part->getIndices()[0] == kBeforeResult ? before : all);
        part->eraseFromParent();
      }
      if (!call.use_empty()) {  // LLVM can choose between two pairs before it takes them apart.
        Value* pair = builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), before,
                                                kBeforeResult);
        results_[pair] = true;
        pair = builder.CreateInsertValue(pair, all, kTotalResult);
        results_[pair] = true;
        call.replaceAllUsesWith(pair);
      }
      llvm::BitVector only(calls_.size());
      only.set(number);
      barrier.combining = {*reduction, add_variable(numbers, Kept::varying, only),
                           add_variable(total, Kept::uniform, only), !before->use_empty()};
    }
    call.eraseFromParent();
  }

  bool varies(const Value* value) const {
    return results_.lookup_or(value, uniformity_.varies(value));
  }

  // Whether it follows from what crosses for nothing: parameters, locals and uniform integers.
  bool is_derived(const Value* value, int& budget) const {
    const auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr || llvm::isa<llvm::AllocaInst>(value) || is_kept_anyway(*value)) {
      return true;
    }
    if (!is_cheap(*instruction)) return false;
    --budget;
    return budget >= 0 && llvm::all_of(instruction->operand_values(), [&](const Value* operand) {
             return is_derived(operand, budget);
           });
  }

  bool is_kept_anyway(const Value& value) const {
    return !varies(&value) && !value.getType()->isPointerTy();
  }

  // An address is always built anew, from an offset if need be, so that its array stays known.
  bool is_repeated(const Instruction& value) const {
    if (!is_cheap(value) || is_kept_anyway(value)) return false;
    int budget = kMostRepeatedInstructions;
    return llvm::isa<llvm::GetElementPtrInst>(value) || is_derived(&value, budget);
  }

  Value* repeat(Instruction& value, Instruction& place, llvm::DenseMap<Value*, Value*>& copies) {
    if (Value* made = copies.lookup(&value)) return made;
    Instruction* copy = value.clone();
    for (llvm::Use& operand : copy->operands()) {
      auto* source = llvm::dyn_cast<Instruction>(operand);
      if (source != nullptr && is_repeated(*source)) operand = repeat(*source, place, copies);
    }
    copy->insertBefore(place.getIterator());
    results_[copy] = varies(&value);
    return copies[&value] = copy;
  }

  void repeat_after_barriers(Instruction& value) {
    if (!is_repeated(value)) return;
    llvm::DenseMap<Instruction*, llvm::DenseMap<Value*, Value*>> copies;
    for (llvm::Use& use : llvm::make_early_inc_range(value.uses())) {
      if (crossed(value, llvm::ArrayRef(use)).none()) continue;
      Instruction* place = place_of(use);
      use = repeat(value, *place, copies[place]);
    }
  }

  void demote_values() {
    std::vector<Instruction*> values;
    const std::size_t first = found_.variables.size();
    for (Instruction& value : llvm::instructions(item_)) {
      if (llvm::isa<llvm::AllocaInst>(value)) continue;
      llvm::BitVector barriers = crossed(value, value.uses());
      if (barriers.none()) continue;
      values.push_back(&value);
      add_variable(nullptr, varies(&value) ? Kept::varying : Kept::uniform, std::move(barriers));
    }
    for (const auto [number, value] : llvm::enumerate(values)) {
      found_.variables[first + number].memory = llvm::DemoteRegToStack(*value);
    }
  }

  llvm::Function& item_;
  std::vector<Instruction*> calls_;
  Uniformity uniformity_;
  Uniformity despite_races_;  // So that a race which parts a group is reported, and hangs no GPU.
  llvm::DenseMap<const Value*, bool> results_;           // Whether each value made here varies.
  llvm::DenseMap<const BasicBlock*, unsigned> numbers_;  // Of the barrier that each block follows.
  Crossings found_;
};

}  // namespace

Crossings find_crossings(llvm::Function& item, int rank) {
  return CrossingFinder(item, rank).run();
}

}  // namespace kiln::compiler

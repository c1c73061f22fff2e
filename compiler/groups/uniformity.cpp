#include "compiler/groups/uniformity.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/groups/barriers.hpp"

namespace kiln::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

bool is_result(const Instruction& instruction, unsigned which) {
  const auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction);
  const auto* whole = part != nullptr ? llvm::dyn_cast<Instruction>(part->getOperand(0)) : nullptr;
  return whole != nullptr && is_barrier(*whole) && part->getIndices()[0] == which;
}

// Each item has locals of its own, so their addresses differ, and all that is read through them.
bool varies_by_itself(const Instruction& instruction) {
  return llvm::isa<llvm::AllocaInst>(instruction) || instruction.isAtomic() ||
         instruction.isVolatile() || is_barrier(instruction);
}

const llvm::Value* written_by(const Instruction& instruction) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    return store->getPointerOperand();
  }
  const bool writes_first_operand =
      llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst, llvm::MemIntrinsic>(instruction);
  return writes_first_operand ? instruction.getOperand(0) : nullptr;
}

// The loads from a view or array that the item also writes.
std::vector<const Instruction*> loads_that_can_race(const llvm::Function& item) {
  const auto objects_of = [](const llvm::Value* address) {
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(address, objects, nullptr, 0);
    return objects;
  };
  llvm::DenseSet<const llvm::Value*> written;
  for (const Instruction& instruction : llvm::instructions(item)) {
    if (const llvm::Value* address = written_by(instruction))
      written.insert_range(objects_of(address));
  }
  std::vector<const Instruction*> loads;
  for (const Instruction& instruction : llvm::instructions(item)) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load != nullptr &&
        llvm::any_of(objects_of(load->getPointerOperand()),
                     [&](const auto* object) { return written.contains(object); })) {
      loads.push_back(load);
    }
  }
  return loads;
}

}  // namespace

Uniformity::Uniformity(const llvm::Function& item, int rank, Races races) {
  find_live_blocks(item);
  find_postdominators();
  for (int axis = 0; axis < rank; ++axis) mark(item.getArg(axis));
  for (const Instruction& instruction : llvm::instructions(item)) {
    if (varies_by_itself(instruction)) mark(&instruction);
  }
  if (races == Races::possible) {
    for (const Instruction* load : loads_that_can_race(item)) mark(load);
  }
  while (!pending_.empty()) {
    const llvm::Value* value = pending_.back();
    pending_.pop_back();
    for (const llvm::User* user : value->users()) {
      const auto* instruction = llvm::cast<Instruction>(user);
      if (instruction->isTerminator()) {
        part_at(instruction->getParent());
      } else if (!is_result(*instruction, kTotalResult)) {
        mark(instruction);
      }
    }
  }
}

void Uniformity::find_live_blocks(const llvm::Function& item) {
  const auto add = [&](const BasicBlock* block) {
    if (numbers_.try_emplace(block, live_.size()).second) live_.push_back(block);
  };
  for (const BasicBlock& block : item) {
    if (llvm::isa<llvm::ReturnInst>(block.getTerminator()) || llvm::any_of(block, is_barrier)) {
      add(&block);
    }
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (std::size_t next = 0; next < live_.size(); ++next) {
    for (const BasicBlock* before : llvm::predecessors(live_[next])) add(before);
  }
}

std::vector<unsigned> Uniformity::live_successors(const BasicBlock* block) const {
  std::vector<unsigned> found;
  for (const BasicBlock* after : llvm::successors(block)) {
    const auto number = numbers_.find(after);
    if (number != numbers_.end() && !llvm::is_contained(found, number->second)) {
      found.push_back(number->second);
    }
  }
  return found;
}

// LLVM's own tree would count failures as exits. One more bit stays set for a block that leads to
// no end, and so has no postdominator.
void Uniformity::find_postdominators() {
  postdominators_.assign(live_.size(), llvm::BitVector(live_.size() + 1, true));
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned number = 0; number < live_.size(); ++number) {
      const std::vector<unsigned> successors = live_successors(live_[number]);
      llvm::BitVector common(live_.size() + 1, !successors.empty());
      for (const unsigned after : successors) common &= postdominators_[after];
      common.set(number);
      changed = changed || common != postdominators_[number];
      postdominators_[number] = std::move(common);
    }
  }
  for (llvm::BitVector& set : postdominators_) {
    if (set.test(live_.size())) set.reset();
  }
}

void Uniformity::mark(const llvm::Value* value) {
  if (varying_.insert(value).second) pending_.push_back(value);
}

// Until the items meet again, they can be in different turns of a loop, so nothing is uniform.
void Uniformity::part_at(const BasicBlock* branch) {
  std::vector<unsigned> ahead = live_successors(branch);
  if (ahead.size() < 2) return;
  const unsigned start = numbers_.lookup(branch);
  llvm::BitVector seen(live_.size());
  while (!ahead.empty()) {
    const unsigned number = ahead.back();
    ahead.pop_back();
    if (seen.test(number)) continue;
    seen.set(number);
    const BasicBlock* block = live_[number];
    if (number != start && postdominators_[start].test(number)) {
      for (const llvm::PHINode& phi : block->phis()) mark(&phi);
      continue;
    }
    if (partial_.insert(block).second) {
      for (const Instruction& instruction : *block) mark(&instruction);
    }
    llvm::append_range(ahead, live_successors(block));
  }
}

}  // namespace kiln::compiler

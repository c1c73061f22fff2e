#include "compiler/gpu/batch.hpp"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <array>
#include <optional>

#include "compiler/gpu/control_flow.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/item_cost.hpp"

namespace kiln::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

// Past these, an item hides the memory's latency by itself, and a batch would only cost registers.
constexpr std::uint32_t kMostInstructions = 200;
constexpr std::uint64_t kMostLoadedBytes = 32;

// The parts of a batch, in their order.
enum class Phase : std::uint8_t {
  addresses,  // Needs no memory, and is harmless before any check.
  loads,      // Needs no store of the item, and has no effect.
  effects,    // The rest, item by item.
};

// The instructions that an item runs if it does not fail. Conditional branches stand for checks.
std::optional<std::vector<Instruction*>> only_path(llvm::Function& item) {
  std::vector<Instruction*> path;
  for (llvm::BasicBlock* block = &item.getEntryBlock();;) {
    for (Instruction& instruction : llvm::make_range(block->begin(), std::prev(block->end()))) {
      if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction)) return std::nullopt;
      if (!llvm::isa<llvm::AssumeInst, llvm::NoAliasScopeDeclInst>(instruction)) {
        path.push_back(&instruction);
      }
    }
    if (llvm::isa<llvm::ReturnInst>(block->getTerminator())) return path;
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (branch == nullptr) return std::nullopt;
    block = branch->getSuccessor(0);
    if (branch->isConditional()) {
      if (only_fails(block) == only_fails(branch->getSuccessor(1))) return std::nullopt;
      if (only_fails(block)) block = branch->getSuccessor(1);
      path.push_back(branch);
    }
    if (block->getSinglePredecessor() == nullptr) return std::nullopt;
  }
}

class Schedule {
 public:
  Schedule(const llvm::Function& item, const Signature& signature) {
    unsigned position = signature.index_rank;
    for (const Slot& slot : lay_out_arguments(signature).slots) {
      if (slot.is_reduction()) accumulators_.push_back(item.getArg(position));
      position += parameter_count(slot);
    }
  }

  /// Returns false if no batch can hold the instruction.
  bool add(Instruction& instruction) {
    if (instruction.isAtomic() || instruction.isVolatile()) return false;
    Phase phase = Phase::addresses;
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      stored_.push_back(llvm::getUnderlyingObject(store->getPointerOperand()));
      phase = Phase::effects;
    } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      phase = phase_of(*load);
    } else if (instruction.mayReadOrWriteMemory() || instruction.mayHaveSideEffects()) {
      return false;
    } else if (!instruction.isTerminator() && !llvm::isSafeToSpeculativelyExecute(&instruction)) {
      phase = Phase::loads;
    }
    for (const Value* operand : instruction.operands())
      phase = std::max(phase, phases_.lookup(operand));
    phases_[&instruction] = phase;
    parts_[static_cast<std::size_t>(phase)].push_back(&instruction);
    return phase != Phase::effects || !instruction.isTerminator();
  }

  const std::vector<Instruction*>& part(Phase phase) const {
    return parts_[static_cast<std::size_t>(phase)];
  }
  std::uint64_t loaded_bytes() const { return loaded_bytes_; }

 private:
  static bool are_apart(const Value* first, const Value* second) {
    const auto* one = llvm::dyn_cast<llvm::Argument>(first);
    const auto* other = llvm::dyn_cast<llvm::Argument>(second);
    return one != nullptr && other != nullptr && one != other &&
           (one->hasNoAliasAttr() || other->hasNoAliasAttr());
  }

  // Items share nothing but the thread's accumulators, or else they race.
  Phase phase_of(const llvm::LoadInst& load) {
    const Value* object = llvm::getUnderlyingObject(load.getPointerOperand());
    if (llvm::is_contained(accumulators_, object)) return Phase::effects;
    loaded_bytes_ += load.getDataLayout().getTypeStoreSize(load.getType());
    const auto is_apart = [&](const Value* other) {
      return llvm::isa<llvm::GlobalVariable>(object) || are_apart(object, other);
    };
    return llvm::all_of(stored_, is_apart) && llvm::all_of(accumulators_, is_apart)
               ? Phase::loads
               : Phase::effects;
  }

  std::vector<const Value*> accumulators_;
  std::vector<const Value*> stored_;
  llvm::DenseMap<const Value*, Phase> phases_;
  std::array<std::vector<Instruction*>, 3> parts_;
  std::uint64_t loaded_bytes_ = 0;
};

class BatchBuilder {
 public:
  BatchBuilder(llvm::Function& item, int axis) : builder_(item.getContext()) {
    std::vector<llvm::Type*> types(kBatchItems, builder_.getInt64Ty());
    llvm::append_range(types, item.getFunctionType()->params());
    batch_ = start_function(builder_, *item.getParent(),
                            llvm::FunctionType::get(builder_.getInt1Ty(), types, false),
                            item.getName().str() + ".batch");
    batch_->setLinkage(llvm::GlobalValue::InternalLinkage);
    for (int lane = 0; lane < kBatchItems; ++lane) {
      for (const llvm::Argument& argument : item.args()) {
        copies_[lane][&argument] = batch_->getArg(kBatchItems + argument.getArgNo());
      }
      copies_[lane][item.getArg(axis)] = batch_->getArg(lane);
    }
    refused_ = add_block(builder_, "refused");
    llvm::IRBuilder<>(refused_).CreateRet(builder_.getFalse());
  }

  llvm::Function* build(const Schedule& schedule) {
    for (const Instruction* instruction : schedule.part(Phase::addresses)) add_to_all(*instruction);
    leave_unless_passed();
    for (const Instruction* instruction : schedule.part(Phase::loads)) {
      add_to_all(*instruction);
      leave_unless_passed();
    }
    for (Copies& lane : copies_) {
      for (const Instruction* instruction : schedule.part(Phase::effects)) add(*instruction, lane);
    }
    builder_.CreateRet(builder_.getTrue());
    return batch_;
  }

 private:
  using Copies = llvm::DenseMap<const Value*, Value*>;

  static Value* copy_in(const Copies& lane, Value* value) { return lane.lookup_or(value, value); }

  void add(const Instruction& instruction, Copies& lane) {
    if (const auto* check = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
      // It can be poison here, if an earlier check fails.
      Value* taken = builder_.CreateFreeze(copy_in(lane, check->getCondition()));
      checks_.push_back(only_fails(check->getSuccessor(0)) ? builder_.CreateNot(taken) : taken);
      return;
    }
    Instruction* copy = builder_.Insert(instruction.clone());
    copy->dropUBImplyingAttrsAndMetadata();
    for (llvm::Use& operand : copy->operands()) operand.set(copy_in(lane, operand.get()));
    lane[&instruction] = copy;
  }

  void add_to_all(const Instruction& instruction) {
    for (Copies& lane : copies_) add(instruction, lane);
  }

  void leave_unless_passed() {
    if (checks_.empty()) return;
    llvm::BasicBlock* next = add_block(builder_, "passed");
    builder_.CreateCondBr(builder_.CreateAnd(checks_), next, refused_);
    builder_.SetInsertPoint(next);
    checks_.clear();
  }

  llvm::IRBuilder<> builder_;
  llvm::Function* batch_ = nullptr;
  llvm::BasicBlock* refused_ = nullptr;
  std::array<Copies, kBatchItems> copies_;
  std::vector<Value*> checks_;
};

}  // namespace

llvm::Function* add_batch(llvm::Function& item, const Signature& signature, int axis) {
  if (estimate_cost(item).instructions > kMostInstructions) return nullptr;
  const std::optional<std::vector<Instruction*>> path = only_path(item);
  if (!path) return nullptr;
  Schedule schedule(item, signature);
  for (Instruction* instruction : *path) {
    if (!schedule.add(*instruction)) return nullptr;
  }
  if (schedule.loaded_bytes() > kMostLoadedBytes) return nullptr;
  return BatchBuilder(item, axis).build(schedule);
}

}  // namespace kiln::compiler

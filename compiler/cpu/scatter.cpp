#include "compiler/cpu/scatter.hpp"

#include <fmt/core.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/cpu/certain.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/arguments.hpp"

namespace kiln::compiler {
namespace {

using device_abi::Accumulation;
using llvm::AtomicRMWInst;
using llvm::Instruction;

bool is_update(const Instruction& instruction) {
  return llvm::isa<AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction) &&
         llvm::getAtomicSyncScopeID(&instruction) != llvm::SyncScope::SingleThread;
}

// How a copy that `update` has worked on is merged, if it can be.
std::optional<Accumulation> accumulation_of(const AtomicRMWInst& update) {
  llvm::Type* type = update.getType();
  const bool is_number =
      type->isFloatTy() || type->isDoubleTy() || type->isIntegerTy(32) || type->isIntegerTy(64);
  if (!is_number || update.isVolatile() ||
      update.getOrdering() != llvm::AtomicOrdering::Monotonic ||
      update.getAlign().value() * 8 < type->getScalarSizeInBits()) {
    return std::nullopt;
  }
  // clang-format off
  switch (update.getOperation()) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub:  return Accumulation::add;
    case AtomicRMWInst::Min:  return Accumulation::signed_min;
    case AtomicRMWInst::Max:  return Accumulation::signed_max;
    case AtomicRMWInst::UMin: return Accumulation::unsigned_min;
    case AtomicRMWInst::UMax: return Accumulation::unsigned_max;
    case AtomicRMWInst::And:  return Accumulation::bit_and;
    case AtomicRMWInst::Or:   return Accumulation::bit_or;
    case AtomicRMWInst::Xor:  return Accumulation::bit_xor;
    case AtomicRMWInst::FAdd:
    case AtomicRMWInst::FSub: return Accumulation::float_add;
    case AtomicRMWInst::FMin: return Accumulation::float_min;
    case AtomicRMWInst::FMax: return Accumulation::float_max;
    default:                  return std::nullopt;
  }
  // clang-format on
}

// What an item does with the addresses that it derives from one view.
class ViewUses {
 public:
  ViewUses(llvm::ArrayRef<llvm::Function*> pieces, unsigned position) {
    for (llvm::Function* piece : pieces) addresses_.insert(piece->getArg(position));
    // NOLINTNEXTLINE(modernize-loop-convert): the set grows meanwhile.
    for (std::size_t next = 0; next < addresses_.size(); ++next) {
      for (const llvm::Use& use : addresses_[next]->uses()) visit(use);
    }
    for (llvm::Value* address : addresses_) {
      if (llvm::isa<llvm::PHINode, llvm::SelectInst>(address) && !has_one_source(*address)) {
        obstacle_ = "the kernel chooses between it and other memory";
      }
    }
    for (const AtomicRMWInst* update : accumulations_) {
      if (accumulation_of(*update) != accumulation_of(*accumulations_.front()) ||
          update->getType() != accumulations_.front()->getType()) {
        obstacle_ = "the kernel mixes kinds of update on it";
      }
    }
  }

  bool is_updated() const { return updated_; }
  /// Why threads cannot have copies of it. Null if they can.
  const char* obstacle() const { return obstacle_; }
  const std::vector<AtomicRMWInst*>& accumulations() const { return accumulations_; }

 private:
  void visit(const llvm::Use& use) {
    auto* user = llvm::cast<Instruction>(use.getUser());
    if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst, llvm::FreezeInst>(
            user)) {
      addresses_.insert(user);
      return;
    }
    if (!is_update(*user) || use.getOperandNo() != 0) {
      obstacle_ = llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::MemIntrinsic>(user)
                      ? "the kernel also reads or writes it"
                      : "the kernel uses its address";
      return;
    }
    updated_ = true;
    auto* update = llvm::dyn_cast<AtomicRMWInst>(user);
    if (update == nullptr || !accumulation_of(*update)) {
      obstacle_ = "its updates do not only accumulate";
    } else if (!update->use_empty()) {
      obstacle_ = "the kernel uses the old value";
    } else {
      accumulations_.push_back(update);
    }
  }

  bool has_one_source(llvm::Value& choice) const {
    return llvm::all_of(llvm::cast<Instruction>(choice).operand_values(), [&](llvm::Value* value) {
      return !value->getType()->isPointerTy() || addresses_.contains(value);
    });
  }

  llvm::SmallSetVector<llvm::Value*, 16> addresses_;
  std::vector<AtomicRMWInst*> accumulations_;
  const char* obstacle_ = nullptr;
  bool updated_ = false;
};

// Updates that can all run where the last one does, and so share a branch.
struct Group {
  device_abi::CpuMode bit;
  std::vector<Instruction*> updates;
};

std::vector<Group> find_groups(
    llvm::Function& item, const llvm::DenseMap<const Instruction*, device_abi::CpuMode>& bits) {
  std::vector<Group> groups;
  for (llvm::BasicBlock& block : item) {
    bool open = false;
    for (Instruction& instruction : block) {
      if (is_update(instruction)) {
        const device_abi::CpuMode bit = bits.lookup_or(&instruction, device_abi::kAlone);
        if (!open || groups.back().bit != bit) groups.push_back({bit, {}});
        groups.back().updates.push_back(&instruction);
        open = instruction.use_empty();
      } else if (instruction.mayReadOrWriteMemory() || instruction.mayHaveSideEffects()) {
        open = false;
      }
    }
  }
  return groups;
}

void add_twins(const Group& group, llvm::Value* mode) {
  Instruction* last = group.updates.back();
  llvm::IRBuilder<> builder(last);
  Instruction* alone_end = nullptr;
  Instruction* shared_end = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(builder.CreateIsNotNull(builder.CreateAnd(mode, group.bit)),
                                      last, &alone_end, &shared_end);
  llvm::BasicBlock* after = last->getParent();
  for (Instruction* update : group.updates) {
    Instruction* twin = update->clone();
    llvm::setAtomicSyncScopeID(twin, llvm::SyncScope::SingleThread);
    twin->insertBefore(alone_end->getIterator());
    update->moveBefore(shared_end->getIterator());
    if (update->use_empty()) continue;
    llvm::PHINode* old = llvm::PHINode::Create(update->getType(), 2, "", after->begin());
    update->replaceAllUsesWith(old);
    old->addIncoming(twin, twin->getParent());
    old->addIncoming(update, update->getParent());
  }
}

// A phi of a compare-and-swap's pair would hide its two numbers from the vectoriser.
void split_pair_phis(llvm::Function& item) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item))) {
    auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction);
    auto* pair = part != nullptr ? llvm::dyn_cast<llvm::PHINode>(part->getOperand(0)) : nullptr;
    if (pair == nullptr ||
        !llvm::all_of(pair->incoming_values(), llvm::IsaPred<llvm::AtomicCmpXchgInst>)) {
      continue;
    }
    llvm::PHINode* number = llvm::PHINode::Create(part->getType(), 2, "", pair->getIterator());
    for (const auto [value, block] : llvm::zip(pair->incoming_values(), pair->blocks())) {
      llvm::IRBuilder<> builder(block->getTerminator());
      number->addIncoming(builder.CreateExtractValue(value, part->getIndices()), block);
    }
    part->replaceAllUsesWith(number);
    part->eraseFromParent();
    if (pair->use_empty()) pair->eraseFromParent();
  }
}

}  // namespace

ScatterPlan plan_scatter(llvm::ArrayRef<llvm::Function*> pieces, const Signature& signature,
                         const Variant& variant) {
  ScatterPlan plan;
  plan.has_atomics = llvm::any_of(pieces, [](const llvm::Function* piece) {
    return llvm::any_of(llvm::instructions(piece), is_update);
  });
  if (!plan.has_atomics) return plan;

  llvm::DenseMap<const Instruction*, device_abi::CpuMode> bits;
  const llvm::DominatorTree dominators(*pieces.front());
  const auto is_always_made = [&](const Instruction* update) {
    return pieces.size() > 1 || is_certain(*update, dominators);  // For pieces, it is a guess.
  };
  const ArgumentLayout layout = lay_out_arguments(signature);
  unsigned position = signature.index_rank;
  for (std::size_t i = 0; i < layout.slots.size(); ++i) {
    const Slot& slot = layout.slots[i];
    const unsigned address = std::exchange(position, position + parameter_count(slot));
    if (slot.kind != ParameterKind::view) continue;
    const ViewUses uses(pieces, address);
    if (!uses.is_updated()) continue;
    const char* obstacle = uses.obstacle();
    if (obstacle == nullptr && !(slot.writable && assumptions_of(variant, i).unaliased)) {
      obstacle = "another argument may overlap it";
    } else if (obstacle == nullptr && plan.views.size() == device_abi::kMaxAccumulatedViews) {
      obstacle = "too many other views have copies";
    }
    if (obstacle != nullptr) {
      plan.notes.push_back(fmt::format("'{}' needs atomics when threads share a launch, since {}",
                                       slot.path, obstacle));
      continue;
    }
    plan.notes.push_back(fmt::format(
        "'{}' is only accumulated into, so threads use private copies in place of atomics where "
        "those pay and fit",
        slot.path));
    const AtomicRMWInst& first = *uses.accumulations().front();
    for (const AtomicRMWInst* update : uses.accumulations()) {
      bits[update] = device_abi::CpuMode{1} << plan.views.size();
    }
    plan.views.push_back(
        {.offset = slot.offset,
         .element_bytes = static_cast<std::uint32_t>(slot.element.size()),
         .certain_updates =
             static_cast<std::uint32_t>(llvm::count_if(uses.accumulations(), is_always_made)),
         .rank = static_cast<std::uint8_t>(slot.rank),
         .accumulation = accumulation_of(first).value_or(Accumulation::add),
         .number_bytes = static_cast<std::uint16_t>(first.getType()->getScalarSizeInBits() / 8)});
  }
  plan.accumulations = bits.size();
  for (llvm::Function* piece : pieces) {
    for (const Group& group : find_groups(*piece, bits)) {
      add_twins(group, piece->getArg(piece->arg_size() - 1));
    }
    split_pair_phis(*piece);
  }
  return plan;
}

void lower_single_thread_atomics(llvm::Function& function) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (llvm::getAtomicSyncScopeID(&instruction) != llvm::SyncScope::SingleThread) continue;
    if (auto* update = llvm::dyn_cast<AtomicRMWInst>(&instruction)) {
      llvm::lowerAtomicRMWInst(update);
    } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
      llvm::lowerAtomicCmpXchgInst(swap);
    }
  }
}

}  // namespace kiln::compiler

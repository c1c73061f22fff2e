#include "compiler/cpu/lanes/row_loop.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/cpu/groups.hpp"
#include "compiler/cpu/lanes/checks.hpp"
#include "compiler/cpu/lanes/control.hpp"
#include "compiler/cpu/lanes/lanes.hpp"
#include "compiler/cpu/near_cells.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/reductions.hpp"
#include "compiler/passes/reports.hpp"

namespace kiln::compiler::lanes {
namespace {

using llvm::BasicBlock;
using llvm::Value;

// Whether running an item twice is the same as running it once: it reads nothing that it writes,
// its local arrays aside.
bool can_repeat_items(const Plan& plan) {
  llvm::SmallPtrSet<const Value*, 8> read;
  llvm::SmallPtrSet<const Value*, 8> written;
  for (const llvm::Instruction& instruction : llvm::instructions(plan.item)) {
    if (!instruction.mayReadOrWriteMemory() || is_check(instruction)) continue;
    const Value* address = llvm::getLoadStorePointerOperand(&instruction);
    if (address == nullptr || instruction.isAtomic() || instruction.isVolatile()) return false;
    llvm::SmallVector<const Value*> objects;
    llvm::getUnderlyingObjects(address, objects);
    for (const Value* object : objects) {
      if (llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(object)) continue;
      if (!llvm::isa<llvm::Argument>(object)) return false;
      (llvm::isa<llvm::LoadInst>(instruction) ? read : written).insert(object);
    }
  }
  return llvm::all_of(written, [&](const Value* object) {
    return llvm::cast<llvm::Argument>(object)->hasNoAliasAttr() && !read.contains(object);
  });
}

class RowLoopBuilder {
 public:
  RowLoopBuilder(llvm::IRBuilder<>& builder, const Plan& plan, PackChoice choice,
                 llvm::ArrayRef<Reduction> reductions)
      : builder_(builder),
        function_(*builder.GetInsertBlock()->getParent()),
        plan_(plan),
        choice_(choice),
        reductions_(reductions),
        pack_(plan, choice.lanes, builder),
        failures_(pack_),
        first_item_(pack_.variable(builder.getInt64Ty())) {}

  void build() {
    for (llvm::Argument& parameter : plan_.item.args()) define(&parameter, argument_for(parameter));
    allocate_locals();
    for_each_accumulator([&](const Reduction& reduction, std::uint64_t /*offset*/, Value* lanes) {
      llvm::Constant* identity = reduction_identity(builder_.getContext(), *reduction.slot);
      builder_.CreateStore(builder_.CreateVectorSplat(pack_.width, identity), lanes);
    });
    Value* done = emit_row();
    for_each_accumulator([&](const Reduction& reduction, std::uint64_t offset, Value* lanes) {
      fold_lanes(*reduction.slot, lanes,
                 at_offset(builder_, argument_for(*reduction.parameter), offset));
    });
    builder_.CreateRet(done);
    lower_failures();
    lower_private_atomics();
  }

 private:
  Value* argument_for(const llvm::Argument& parameter) {
    return function_.getArg(kRowParameters + parameter.getArgNo());
  }

  void define(const Value* value, Value* first) {
    pack_.set_run(value, {first, builder_.getTrue()});
  }

  void allocate_locals() {
    for (const auto& [root, memory] : plan_.locals.all()) {
      llvm::AllocaInst* copies =
          pack_.variable(llvm::ArrayType::get(builder_.getInt8Ty(), memory.bytes * pack_.width));
      const auto* local = llvm::dyn_cast<llvm::AllocaInst>(root);
      const llvm::Align natural(memory.interleaved ? memory.stride * pack_.width : 1);
      copies->setAlignment(local != nullptr ? std::max(local->getAlign(), natural) : natural);
      define(root, copies);
    }
  }

  // Each number of each reduction: its offset in the caller's accumulator, and its lanes' address.
  void for_each_accumulator(
      llvm::function_ref<void(const Reduction&, std::uint64_t, Value*)> visit) {
    for (const Reduction& reduction : reductions_) {
      const ElementType& element = reduction.slot->element;
      for (std::uint64_t offset = 0; offset < element.size(); offset += element.scalar.size) {
        visit(reduction, offset,
              at_offset(builder_, pack_.first(reduction.parameter), offset * pack_.width));
      }
    }
  }

  void fold_lanes(const Slot& slot, Value* lanes, Value* into) {
    llvm::Type* type = scalar_type(builder_.getContext(), slot.element.scalar);
    Value* vector = builder_.CreateLoad(pack_.widen(type), lanes);
    for (unsigned half = pack_.width / 2; half > 0; half /= 2) {
      Value* low = builder_.CreateShuffleVector(vector, llvm::createSequentialMask(0, half, 0));
      Value* high = builder_.CreateShuffleVector(vector, llvm::createSequentialMask(half, half, 0));
      vector = combine(builder_, slot, low, high);
    }
    Value* total = builder_.CreateExtractElement(vector, builder_.getInt32(0));
    builder_.CreateStore(combine(builder_, slot, builder_.CreateLoad(type, into), total), into);
  }

  // Returns how many items ran.
  Value* emit_row() {
    Value* count = builder_.CreateNSWSub(function_.getArg(1), argument_for(plan_.along));
    if (choice_.masks_only_the_end) {
      Value* full = emit_packs_if_any(builder_.getInt64(0), count, pack_.width);
      return emit_packs_if_any(full, count, choice_.fewest);
    }
    if (choice_.fewest < pack_.width || !can_repeat_items(plan_)) {
      return emit_packs(builder_.getInt64(0), count, choice_.fewest);
    }
    // A second round runs one more pack, which ends with the row.
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* round = pack_.new_block();
    builder_.CreateBr(round);
    builder_.SetInsertPoint(round);
    llvm::PHINode* start = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    Value* done = emit_packs(start, count, pack_.width);
    start->addIncoming(builder_.getInt64(0), before);
    start->addIncoming(builder_.CreateNSWSub(count, builder_.getInt64(pack_.width)),
                       builder_.GetInsertBlock());
    BasicBlock* after = pack_.new_block();
    builder_.CreateCondBr(builder_.CreateICmpSLT(done, count), round, after);
    builder_.SetInsertPoint(after);
    return count;
  }

  Value* emit_packs_if_any(Value* start, Value* count, unsigned fewest) {
    llvm::AllocaInst* done = pack_.variable(builder_.getInt64Ty());
    builder_.CreateStore(start, done);
    pack_.when(
        builder_.CreateICmpSGE(builder_.CreateNSWSub(count, start), builder_.getInt64(fewest)),
        [&] { builder_.CreateStore(emit_packs(start, count, fewest), done); });
    return pack_.read(done);
  }

  // Counts from the row's first item. Returns where the packs end.
  Value* emit_packs(Value* start, Value* count, unsigned fewest) {
    Value* begin = argument_for(plan_.along);
    Value* last_start = builder_.CreateNSWSub(count, builder_.getInt64(fewest));
    Value* width = builder_.getInt64(pack_.width);
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* loop = pack_.new_block();
    builder_.CreateBr(loop);
    builder_.SetInsertPoint(loop);
    llvm::PHINode* done = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    define(&plan_.along, builder_.CreateNSWAdd(begin, done));
    builder_.CreateStore(pack_.first(&plan_.along), first_item_);
    if (fewest < pack_.width) {
      Value* taken = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, width,
                                                    builder_.CreateNSWSub(count, done));
      pack_.active = builder_.CreateICmpSLT(
          pack_.steps(builder_.getInt32Ty(), 1),
          builder_.CreateVectorSplat(pack_.width,
                                     builder_.CreateTrunc(taken, builder_.getInt32Ty())));
    }
    emit_item(pack_, failures_);
    Value* following = builder_.CreateNSWAdd(done, width);
    done->addIncoming(start, before);
    done->addIncoming(following, builder_.GetInsertBlock());
    BasicBlock* after = pack_.new_block();
    builder_.CreateCondBr(builder_.CreateICmpSLE(following, last_start), loop, after);
    builder_.SetInsertPoint(after);
    return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, following, count);
  }

  void lower_failures() {
    ReportContext reports{.arguments = function_.getArg(0), .failed = pack_.new_block()};
    llvm::IRBuilder<>(reports.failed).CreateRet(builder_.getInt64(kPackFailed));
    if (llvm::PHINode* lane = failures_.finish()) {
      builder_.SetInsertPoint(lane->getParent()->getFirstNonPHIIt());
      define(&plan_.along, pack_.read(first_item_));
      for (unsigned axis = 0; axis <= plan_.along.getArgNo(); ++axis) {
        reports.index.push_back(pack_.in_lane(plan_.item.getArg(axis), lane));
      }
      make_index_whole(builder_, plan_.item, function_, reports.index);
      add_group_origin(builder_, plan_.item, function_, reports.index);
    }
    lower_reports(function_, reports);
  }

  // They are already done lane after lane, and no other thread touches their memory.
  void lower_private_atomics() {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function_))) {
      if (llvm::getAtomicSyncScopeID(&instruction) != llvm::SyncScope::SingleThread) continue;
      if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
        llvm::lowerAtomicRMWInst(update);
      } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
        llvm::lowerAtomicCmpXchgInst(swap);
      }
    }
  }

  llvm::IRBuilder<>& builder_;
  llvm::Function& function_;
  const Plan& plan_;
  PackChoice choice_;
  llvm::ArrayRef<Reduction> reductions_;
  Pack pack_;
  Failures failures_;
  llvm::AllocaInst* first_item_;  // Of the pack that is running, whichever loop it is in.
};

}  // namespace

void emit_row_loop(llvm::IRBuilder<>& builder, const Plan& plan, PackChoice choice,
                   llvm::ArrayRef<Reduction> reductions) {
  RowLoopBuilder(builder, plan, choice, reductions).build();
}

}  // namespace kiln::compiler::lanes

#include "compiler/cpu/wrapper.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/cpu/specialise.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/arguments.hpp"
#include "compiler/passes/reductions.hpp"
#include "compiler/passes/reports.hpp"

namespace kiln::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

constexpr std::uint64_t kWord = 8;

struct ItemCost {
  std::uint32_t instructions = 0;
  bool has_loops = false;
};

ItemCost estimate_cost(const llvm::Function& item) {
  constexpr std::uint32_t kSlowInstruction = 20;
  constexpr std::uint32_t kAssumedTrips = 4;
  ItemCost cost;
  for (const llvm::Instruction& instruction : llvm::instructions(item)) {
    if (llvm::isa<llvm::UnreachableInst>(instruction.getParent()->getTerminator()) ||
        llvm::isa<llvm::GetElementPtrInst, llvm::PHINode>(instruction) ||
        instruction.isLifetimeStartOrEnd()) {
      continue;
    }
    const bool slow = llvm::isa<llvm::CallInst>(instruction) || instruction.isAtomic();
    cost.instructions += slow ? kSlowInstruction : 1;
  }
  llvm::SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(item, back_edges);
  cost.has_loops = !back_edges.empty();
  if (cost.has_loops) cost.instructions *= kAssumedTrips;
  return cost;
}

class WrapperBuilder {
 public:
  WrapperBuilder(llvm::Module& module, const Signature& signature, Entry& entry,
                 const CpuTools& tools)
      : module_(module),
        signature_(signature),
        entry_(entry),
        tools_(tools),
        layout_(lay_out_arguments(signature)),
        item_(*specialise_item(module, signature, entry.variant, tools)),
        builder_(module.getContext()) {
    for (const Slot& slot : layout_.slots) {
      if (!slot.is_reduction()) continue;
      reductions_.push_back({&slot, partial_bytes_});
      partial_bytes_ += llvm::alignTo(slot.element.size(), kWord);
    }
  }

  void build() {
    const ItemCost cost = estimate_cost(item_);
    llvm::Constant* run = build_run();
    llvm::Constant* finish = llvm::ConstantPointerNull::get(builder_.getPtrTy());
    if (!reductions_.empty()) finish = build_finish();
    llvm::Constant* fields = llvm::ConstantStruct::getAnon(
        {run, finish, builder_.getInt64(partial_bytes_), builder_.getInt32(cost.instructions),
         builder_.getInt32(cost.has_loops ? 1 : 0)});
    module_.insertGlobalVariable(new llvm::GlobalVariable(
        fields->getType(), true, llvm::GlobalValue::ExternalLinkage, fields, entry_.symbol));
  }

 private:
  struct Reduction {
    const Slot* slot;
    std::uint64_t offset;  // Within a partial.
  };

  llvm::Function* start(const char* suffix, llvm::ArrayRef<llvm::Type*> parameters) {
    llvm::Function* function = start_function(
        builder_, module_, llvm::FunctionType::get(builder_.getVoidTy(), parameters, false),
        entry_.symbol + suffix);
    function->setLinkage(llvm::GlobalValue::InternalLinkage);
    function->addParamAttr(0, llvm::Attribute::NoAlias);
    return function;
  }

  BasicBlock* new_block(const char* name) {
    return BasicBlock::Create(module_.getContext(), name, builder_.GetInsertBlock()->getParent());
  }

  void return_if_failed(const ArgumentBlock& block) {
    BasicBlock* skip = new_block("skip");
    BasicBlock* work = new_block("work");
    builder_.CreateCondBr(has_failed(builder_, block.results()), skip, work);
    llvm::IRBuilder<>(skip).CreateRetVoid();
    builder_.SetInsertPoint(work);
  }

  // Accumulators laid out as a partial, each at its identity.
  Value* make_accumulators() {
    llvm::AllocaInst* memory =
        builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt64Ty(), partial_bytes_ / kWord));
    for (const auto& [slot, offset] : reductions_) {
      reset_accumulator(builder_, *slot, at_offset(builder_, memory, offset));
    }
    return memory;
  }

  // Runs items [first, last) row by row, up to the first failure. Leaves the builder after them.
  void emit_loops(Value* header, Value* first, Value* last, llvm::ArrayRef<Value*> arguments) {
    const ArgumentBlock block(builder_, header);
    const Row made = add_row(item_, signature_, tools_.options.lanes, tools_);
    entry_.lanes = made.lanes;
    llvm::append_range(entry_.notes, made.notes);
    std::vector<Value*> index;
    const auto call_row = [&](Value* end) {
      std::vector<Value*> all{header, end};
      llvm::append_range(all, index);
      llvm::append_range(all, arguments);
      return builder_.CreateCall(made.function, all);
    };
    const int rank = signature_.index_rank;
    if (rank == 0) {
      call_row(last);
      return;
    }
    std::vector<Value*> origin(rank);
    std::vector<Value*> extent(rank);
    std::vector<Value*> start(rank);
    Value* rest = first;
    for (int axis = rank - 1; axis >= 0; --axis) {
      origin[axis] = block.origin(axis);
      extent[axis] = block.extent(axis);
      start[axis] = axis == 0 ? rest : builder_.CreateURem(rest, extent[axis]);
      if (axis != 0) rest = builder_.CreateUDiv(rest, extent[axis]);
    }
    Value* total = builder_.CreateNSWSub(last, first);
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* row = new_block("row");
    BasicBlock* next_row = new_block("next_row");
    BasicBlock* after = new_block("after");
    builder_.CreateBr(row);

    builder_.SetInsertPoint(row);
    const auto phi_from = [&](Value* value, BasicBlock* from) {
      llvm::PHINode* phi = builder_.CreatePHI(builder_.getInt64Ty(), 2);
      phi->addIncoming(value, from);
      return phi;
    };
    llvm::PHINode* left = phi_from(total, before);
    std::vector<llvm::PHINode*> position;
    position.reserve(rank);
    for (Value* value : start) position.push_back(phi_from(value, before));
    for (int axis = 0; axis < rank; ++axis) {
      index.push_back(builder_.CreateNSWAdd(origin[axis], position[axis]));
    }
    Value* count = rank == 1 ? left
                             : builder_.CreateBinaryIntrinsic(
                                   llvm::Intrinsic::smin, left,
                                   builder_.CreateNSWSub(extent.back(), position.back()));
    builder_.CreateCondBr(call_row(builder_.CreateNSWAdd(index.back(), count)), after, next_row);

    builder_.SetInsertPoint(next_row);
    position.back()->addIncoming(builder_.getInt64(0), next_row);
    Value* carry = builder_.getTrue();
    for (int axis = rank - 2; axis >= 0; --axis) {
      Value* stepped =
          builder_.CreateNSWAdd(position[axis], builder_.CreateZExt(carry, builder_.getInt64Ty()));
      carry = builder_.CreateICmpEQ(stepped, extent[axis]);
      position[axis]->addIncoming(builder_.CreateSelect(carry, builder_.getInt64(0), stepped),
                                  next_row);
    }
    Value* still_left = builder_.CreateNSWSub(left, count);
    left->addIncoming(still_left, next_row);
    builder_.CreateCondBr(rank == 1 ? builder_.getFalse() : builder_.CreateIsNotNull(still_left),
                          row, after);
    builder_.SetInsertPoint(after);
  }

  // void (arguments, first, last, the item's arguments...). The loops have a function of their own
  // so that `noalias` on its parameters holds across work items, not just within one.
  llvm::Function* build_loops() {
    constexpr unsigned kOwnParameters = 3;
    std::vector<llvm::Type*> types{builder_.getPtrTy(), builder_.getInt64Ty(),
                                   builder_.getInt64Ty()};
    llvm::append_range(types, item_.getFunctionType()->params().drop_front(signature_.index_rank));
    llvm::Function* loops = start(".loops", types);
    // Struct arguments point into the block too.
    loops->removeParamAttr(0, llvm::Attribute::NoAlias);
    loops->addFnAttr(llvm::Attribute::AlwaysInline);
    unsigned position = kOwnParameters;
    for (std::size_t i = 0; i < layout_.slots.size(); ++i) {
      const Slot& slot = layout_.slots[i];
      if (slot.kind == ParameterKind::view ? assumptions_of(entry_.variant, i).unaliased
                                           : !passed_directly(slot)) {
        loops->addParamAttr(position, llvm::Attribute::NoAlias);
      }
      position += parameter_count(slot);
    }

    const std::vector<Value*> arguments(llvm::pointer_iterator(loops->arg_begin() + kOwnParameters),
                                        llvm::pointer_iterator(loops->arg_end()));
    emit_loops(loops->getArg(0), loops->getArg(1), loops->getArg(2), arguments);
    builder_.CreateRetVoid();
    return loops;
  }

  llvm::Function* build_run() {
    llvm::Function* loops = build_loops();
    llvm::Type* pointer = builder_.getPtrTy();
    llvm::Type* word = builder_.getInt64Ty();
    llvm::Function* run = start(".run", {pointer, word, word, pointer});
    const ArgumentBlock block(builder_, run->getArg(0));
    Value* accumulators = make_accumulators();
    return_if_failed(block);

    std::vector<Value*> arguments{run->getArg(0), run->getArg(1), run->getArg(2)};
    auto reduction = reductions_.begin();
    for (std::size_t i = 0; i < layout_.slots.size(); ++i) {
      if (layout_.slots[i].is_reduction()) {
        arguments.push_back(at_offset(builder_, accumulators, (reduction++)->offset));
      } else {
        llvm::append_range(arguments,
                           block.slot(layout_.slots[i], assumptions_of(entry_.variant, i)));
      }
    }
    if (signature_.result) arguments.push_back(block.pointer(layout_.result_offset));
    builder_.CreateCall(loops, arguments);
    builder_.CreateMemCpy(run->getArg(3), llvm::Align(kWord), accumulators, llvm::Align(kWord),
                          partial_bytes_);
    builder_.CreateRetVoid();
    return run;
  }

  llvm::Function* build_finish() {
    llvm::Function* finish =
        start(".finish", {builder_.getPtrTy(), builder_.getPtrTy(), builder_.getInt64Ty()});
    const ArgumentBlock block(builder_, finish->getArg(0));
    Value* totals = make_accumulators();
    return_if_failed(block);
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* loop = new_block("partial");
    BasicBlock* after = new_block("after");
    builder_.CreateCondBr(builder_.CreateIsNull(finish->getArg(2)), after, loop);

    builder_.SetInsertPoint(loop);
    llvm::PHINode* number = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    Value* partial = builder_.CreateInBoundsPtrAdd(
        finish->getArg(1), builder_.CreateMul(number, builder_.getInt64(partial_bytes_)));
    for (const auto& [slot, offset] : reductions_) {
      combine_into(builder_, *slot, at_offset(builder_, totals, offset),
                   at_offset(builder_, partial, offset));
    }
    Value* following = builder_.CreateAdd(number, builder_.getInt64(1));
    number->addIncoming(builder_.getInt64(0), before);
    number->addIncoming(following, loop);
    builder_.CreateCondBr(builder_.CreateICmpEQ(following, finish->getArg(2)), after, loop);

    builder_.SetInsertPoint(after);
    for (const auto& [slot, offset] : reductions_) {
      combine_into(builder_, *slot, block.pointer(slot->offset),
                   at_offset(builder_, totals, offset));
    }
    builder_.CreateRetVoid();
    return finish;
  }

  llvm::Module& module_;
  const Signature& signature_;
  Entry& entry_;
  const CpuTools& tools_;
  ArgumentLayout layout_;
  llvm::Function& item_;
  llvm::IRBuilder<> builder_;
  std::vector<Reduction> reductions_;
  std::uint64_t partial_bytes_ = 0;
};

}  // namespace

void add_cpu_entry(llvm::Module& module, const Signature& signature, Entry& entry,
                   const CpuTools& tools) {
  WrapperBuilder(module, signature, entry, tools).build();
}

}  // namespace kiln::compiler

#include "compiler/cpu/wrapper.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/cpu/groups.hpp"
#include "compiler/cpu/list_loops.hpp"
#include "compiler/cpu/math/inline_math.hpp"
#include "compiler/cpu/row_versions.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/arguments.hpp"
#include "compiler/passes/field_marks.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/passes/reductions.hpp"
#include "compiler/passes/reports.hpp"
#include "compiler/passes/specialise.hpp"
#include "image/argument_layout.hpp"
#include "image/shared_memory.hpp"

namespace kiln::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

// Math goes in line before constants are folded, so that every variant gives the same bits. Fast
// math promises no such thing, and first lets LLVM simplify the calls.
llvm::Function& prepare_item(llvm::Module& module, const Signature& signature,
                             const Variant& variant, const CpuTools& tools, NearCells& near) {
  const bool has_fma = tools.level >= 3;
  if (has_fma && !tools.options.fast_math) {
    inline_math(*module.getFunction(item_symbol(signature.name)));
  }
  llvm::Function* copy = &copy_of(*module.getFunction(item_symbol(signature.name)));
  if (!tools.options.debug) {
    specialise_item(*copy, signature, variant, tools.optimizer, tools.library);
    if (!signature.has_group()) copy = &near.rewrite(*copy, signature, variant, tools);
  }
  llvm::Function& item = *copy;
  if ((remove_field_marks(item) || near.has_box_item()) && !tools.options.debug) {
    tools.optimizer.run(item, "adce,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg");
  }
  if (has_fma && tools.options.fast_math && inline_math(item) && !tools.options.debug) {
    tools.optimizer.run(item, "early-cse");
  }
  return item;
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
        builder_(module.getContext()) {
    for (const Slot& slot : layout_.slots) {
      if (!slot.is_reduction()) continue;
      reductions_.push_back({&slot, partial_bytes_});
      partial_bytes_ += llvm::alignTo(slot.element.size(), kWord);
    }
  }

  void build() {
    llvm::Function& item = prepare_item(module_, signature_, entry_.variant, tools_, near_);
    always_streams_ =
        !tools_.sandboxed && llvm::any_of(llvm::instructions(item), is_streamed_vector);
    AccessPattern pattern;
    const ItemCost cost =
        signature_.has_group() ? add_groups(item) : add_items(*add_mode_parameter(item), pattern);
    entry_.lanes = row_.lanes;
    llvm::append_range(entry_.notes, row_.notes);
    if (!tools_.sandboxed) llvm::append_range(entry_.notes, scatter_.notes);
    if (near_.has_box_item()) {
      entry_.notes.push_back("walks of a field's tree made once a block: " +
                             std::to_string(near_.walks()));
    }
    if (pattern.stencil_bytes != 0) {
      entry_.notes.push_back("items read their neighbours along axis " +
                             std::to_string(pattern.stencil_axis) +
                             ", so a launch too wide for a core's cache runs in tiles");
    }

    llvm::Constant* run = build_run();
    llvm::Constant* finish = llvm::ConstantPointerNull::get(builder_.getPtrTy());
    if (!reductions_.empty()) finish = build_finish();
    llvm::Constant* fields = llvm::ConstantStruct::getAnon(
        {run, finish, builder_.getInt64(partial_bytes_), builder_.getInt32(cost.instructions),
         builder_.getInt32(cost.has_loops ? 1 : 0), list_accumulated_views(),
         builder_.getInt32(scatter_.views.size()), builder_.getInt32(streamed_bytes_),
         builder_.getInt32(pattern.stencil_axis), builder_.getInt32(pattern.stencil_bytes)});
    module_.insertGlobalVariable(new llvm::GlobalVariable(
        fields->getType(), true, llvm::GlobalValue::ExternalLinkage, fields, entry_.symbol));
  }

 private:
  struct Reduction {
    const Slot* slot;
    std::uint64_t offset;  // Within a partial.
  };

  ItemCost add_items(llvm::Function& item, AccessPattern& pattern) {
    const ItemCost cost = estimate_cost(item);
    if (!entry_.variant.listed) pattern = find_access_pattern(item, signature_, entry_.variant);
    scatter_ = plan_scatter(&item, signature_, entry_.variant);
    row_ = add_scatter_row(item, signature_, scatter_, pattern, cost, tools_);
    if (!scatter_.has_atomics && !tools_.sandboxed) {
      streamed_bytes_ = add_streaming(row_, item, signature_, pattern, cost, tools_);
    }
    return cost;
  }

  ItemCost add_groups(llvm::Function& item) {
    GroupRow groups = add_group_row(item, signature_, entry_.variant, tools_);
    row_ = std::move(groups.row);
    scatter_ = std::move(groups.scatter);
    entry_.group_items = static_cast<std::uint32_t>(signature_.group.count());
    entry_.shared_bytes = shared_array_bytes(signature_);
    const std::uint32_t items = entry_.variant.listed ? 1 : entry_.group_items;
    for (device_abi::AccumulatedView& view : scatter_.views) view.certain_updates *= items;
    groups.cost.instructions = llvm::SaturatingMultiply(groups.cost.instructions, items);
    return groups.cost;
  }

  llvm::Constant* list_accumulated_views() {
    static_assert(std::has_unique_object_representations_v<device_abi::AccumulatedView>);
    if (scatter_.views.empty()) return llvm::ConstantPointerNull::get(builder_.getPtrTy());
    llvm::Constant* bytes = llvm::ConstantDataArray::get(
        module_.getContext(),
        llvm::ArrayRef(reinterpret_cast<const std::uint8_t*>(scatter_.views.data()),
                       scatter_.views.size() * sizeof(device_abi::AccumulatedView)));
    auto* list = new llvm::GlobalVariable(module_, bytes->getType(), true,
                                          llvm::GlobalValue::PrivateLinkage, bytes);
    list->setAlignment(llvm::Align::Of<device_abi::AccumulatedView>());
    return list;
  }

  // Calls `emit` for code that runs if the mode has `bit`.
  void emit_under(Value* mode, device_abi::CpuMode bit, llvm::function_ref<void()> emit) {
    BasicBlock* then = new_block("then");
    BasicBlock* after = new_block("after");
    builder_.CreateCondBr(builder_.CreateIsNull(builder_.CreateAnd(mode, bit)), after, then);
    builder_.SetInsertPoint(then);
    emit();
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  // The item's arguments for a slot that is no reduction.
  std::vector<Value*> read_slot(const ArgumentBlock& block, std::size_t slot, Value* shifts) {
    std::vector<Value*> values =
        block.slot(layout_.slots[slot], assumptions_of(entry_.variant, slot));
    for (const auto& [position, view] : llvm::enumerate(scatter_.views)) {
      if (view.offset != layout_.slots[slot].offset) continue;
      Value* shift = ArgumentBlock(builder_, shifts).word(position * kWord);
      values[0] = builder_.CreateIntToPtr(builder_.CreateAdd(block.word(view.offset), shift),
                                          builder_.getPtrTy());
    }
    return values;
  }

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
    std::vector<Value*> index;
    const auto call_row = [&](Value* end) {
      std::vector<Value*> all{header, end};
      llvm::append_range(all, index);
      llvm::append_range(all, arguments);
      return builder_.CreateCall(row_.function, all);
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

  // The last of `arguments` is the mode.
  void emit_list(Value* header, Value* first, Value* last, llvm::ArrayRef<Value*> arguments) {
    ListReader list(builder_, header, 0, signature_.index_rank, entry_.variant);
    list.join_boxes_in_a_row();
    emit_list_loops(
        builder_, list, near_, first, last, arguments,
        [&](llvm::ArrayRef<Value*> index, Value* end, llvm::ArrayRef<Value*> near) {
          std::vector<Value*> all{header, end};
          for (const auto part : {index, arguments.drop_back(), near, arguments.take_back()}) {
            llvm::append_range(all, part);
          }
          return builder_.CreateCall(row_.function, all);
        });
  }

  void emit_counted_groups(Value* header, Value* first, Value* last,
                           llvm::ArrayRef<Value*> arguments) {
    const auto groups_before = [&](Value* item) {
      return builder_.CreateUDiv(
          builder_.CreateAdd(item, builder_.getInt64(entry_.group_items - 1)),
          builder_.getInt64(entry_.group_items));
    };
    std::vector<Value*> all{header, groups_before(last), groups_before(first)};
    llvm::append_range(all, arguments);
    builder_.CreateCall(row_.function, all);
  }

  // void (arguments, first, last, the item's arguments...). The loops have a function of their own
  // so that `noalias` on its parameters holds across work items, not just within one.
  llvm::Function* build_loops() {
    constexpr unsigned kOwnParameters = 3;
    std::vector<llvm::Type*> types{builder_.getPtrTy(), builder_.getInt64Ty(),
                                   builder_.getInt64Ty()};
    llvm::append_range(types, row_.function->getFunctionType()->params().drop_front(
                                  kRowParameters + signature_.index_rank));
    types.erase(types.end() - 1 - near_.parameter_count(), types.end() - 1);
    llvm::Function* loops = start(".loops", types);
    // Struct arguments point into the block too.
    loops->removeParamAttr(0, llvm::Attribute::NoAlias);
    loops->addFnAttr(llvm::Attribute::AlwaysInline);
    mark_unaliased(*loops, kOwnParameters, layout_, entry_.variant);

    const std::vector<Value*> arguments(llvm::pointer_iterator(loops->arg_begin() + kOwnParameters),
                                        llvm::pointer_iterator(loops->arg_end()));
    if (entry_.variant.listed && signature_.has_group()) {
      emit_counted_groups(loops->getArg(0), loops->getArg(1), loops->getArg(2), arguments);
    } else if (entry_.variant.listed) {
      emit_list(loops->getArg(0), loops->getArg(1), loops->getArg(2), arguments);
    } else {
      emit_loops(loops->getArg(0), loops->getArg(1), loops->getArg(2), arguments);
    }
    builder_.CreateRetVoid();
    return loops;
  }

  llvm::Function* build_run() {
    llvm::Function* loops = build_loops();
    llvm::Type* pointer = builder_.getPtrTy();
    llvm::Type* word = builder_.getInt64Ty();
    llvm::Function* run = start(".run", {pointer, word, word, pointer, word, pointer});
    Value* partial = run->getArg(3);
    Value* mode = run->getArg(4);
    const ArgumentBlock block(builder_, run->getArg(0));
    Value* accumulators = make_accumulators();
    return_if_failed(block);
    const auto copy_partial = [&](Value* to, Value* from) {
      builder_.CreateMemCpy(to, llvm::Align(kWord), from, llvm::Align(kWord), partial_bytes_);
    };
    if (!reductions_.empty()) {
      emit_under(mode, device_abi::kResume, [&] { copy_partial(accumulators, partial); });
    }

    std::vector<Value*> arguments{run->getArg(0), run->getArg(1), run->getArg(2)};
    auto reduction = reductions_.begin();
    for (std::size_t i = 0; i < layout_.slots.size(); ++i) {
      if (layout_.slots[i].is_reduction()) {
        arguments.push_back(at_offset(builder_, accumulators, (reduction++)->offset));
      } else {
        llvm::append_range(arguments, read_slot(block, i, run->getArg(5)));
      }
    }
    if (signature_.result) arguments.push_back(block.pointer(layout_.result_offset));
    arguments.push_back(mode);
    builder_.CreateCall(loops, arguments);
    copy_partial(partial, accumulators);
    // No other kind of store or lock is sure to order streamed stores.
    const auto fence = [&] {
      builder_.CreateCall(module_.getOrInsertFunction("llvm.x86.sse.sfence", builder_.getVoidTy()));
    };
    if (always_streams_) fence();
    if (streamed_bytes_ != 0) emit_under(mode, device_abi::kStream, fence);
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
  NearCells near_;
  llvm::IRBuilder<> builder_;
  std::vector<Reduction> reductions_;
  std::uint64_t partial_bytes_ = 0;
  ScatterPlan scatter_;
  Row row_;
  std::uint32_t streamed_bytes_ = 0;
  bool always_streams_ = false;
};

}  // namespace

void add_cpu_entry(llvm::Module& module, const Signature& signature, Entry& entry,
                   const CpuTools& tools) {
  WrapperBuilder(module, signature, entry, tools).build();
}

}  // namespace kiln::compiler

#include "compiler/gpu/wrapper.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/gpu/block_reduction.hpp"
#include "compiler/gpu/groups.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/arguments.hpp"
#include "compiler/passes/control_flow.hpp"
#include "compiler/passes/flatten.hpp"
#include "compiler/passes/lists.hpp"
#include "compiler/passes/reductions.hpp"
#include "compiler/passes/reports.hpp"
#include "image/argument_layout.hpp"
#include "image/gpu_abi.hpp"
#include "image/shared_memory.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

using llvm::Value;

constexpr int kGridAxes = 3;

class WrapperBuilder {
 public:
  WrapperBuilder(llvm::Module& module, const GpuShim& shim, const Signature& signature,
                 Entry& entry, const Pieces& item)
      : module_(module),
        shim_(shim),
        signature_(signature),
        entry_(entry),
        layout_(lay_out_arguments(signature)),
        item_(item),
        builder_(module.getContext()) {
    for (const Slot& slot : layout_.slots) {
      if (!slot.is_reduction()) continue;
      reductions_.push_back({&slot, partial_bytes_});
      partial_bytes_ += llvm::alignTo(slot.element.size(), kWord);
    }
  }

  void build() {
    entry_.partial_bytes = static_cast<std::uint32_t>(partial_bytes_);
    signature_.has_group() ? build_group_kernel() : build_kernel(build_items());
    if (!reductions_.empty()) build_finish();
  }

 private:
  struct Reduction {
    const Slot* slot;
    std::uint64_t offset;  // Within a partial.
    Value* accumulator = nullptr;
  };

  // What a kernel's parameter leads to, as generic pointers.
  struct Parameter {
    Value* launch;
    Value* header;
    Value* slots;
  };

  ArgumentBlock block_at(Value* pointer) { return {builder_, pointer, kGlobalSpace}; }
  Value* place(Place what, int axis) { return shim_.place(builder_, what, axis); }

  Value* widened(Value* half) { return builder_.CreateZExt(half, builder_.getInt64Ty(), "", true); }
  llvm::Type* number_type(const Slot& slot) {
    return scalar_type(module_.getContext(), slot.element.scalar);
  }

  // Reads only the lower half of a word that is known to fit 31 bits.
  Value* narrowed(Value* word) {
    auto* whole = llvm::dyn_cast<llvm::LoadInst>(word);
    if (whole == nullptr) return builder_.CreateTrunc(word, builder_.getInt32Ty());
    llvm::LoadInst* half = builder_.CreateAlignedLoad(
        builder_.getInt32Ty(), whole->getPointerOperand(), whole->getAlign());
    half->setMetadata(llvm::LLVMContext::MD_range,
                      llvm::MDBuilder(module_.getContext())
                          .createRange(llvm::APInt(32, 0), llvm::APInt::getSignedMinValue(32)));
    return half;
  }

  Value* index_at(const ArgumentBlock& header, int axis, Value* position) {
    Value* origin = header.origin(axis);
    if (!entry_.variant.narrow) return builder_.CreateNSWAdd(origin, widened(position));
    return widened(builder_.CreateAdd(narrowed(origin), position, "", true, true));
  }

  // Emits the thread's walk along one axis of the grid, and within it those nearer to x.
  void emit_walk(const ArgumentBlock& header, int grid_axis, std::vector<Value*>& index,
                 llvm::function_ref<void()> run_item) {
    if (grid_axis < 0) return run_item();
    const int axis = signature_.index_rank - 1 - grid_axis;
    Value* thread = place(Place::thread, grid_axis);
    Value* block = place(Place::block, grid_axis);
    if (axis < 0) {
      return emit_if(builder_, builder_.CreateIsNull(builder_.CreateOr(thread, block)),
                     [&] { emit_walk(header, grid_axis - 1, index, run_item); });
    }
    const bool holds_two_axes = grid_axis == kGridAxes - 1 && axis == 1;
    Value* extent = narrowed(header.extent(axis));
    Value* end = holds_two_axes ? builder_.CreateMul(narrowed(header.extent(0)), extent) : extent;
    const auto visit = [&](Value* position) {
      if (holds_two_axes) {
        index[0] = index_at(header, 0, builder_.CreateUDiv(position, extent));
        position = builder_.CreateURem(position, extent);
      }
      index[axis] = index_at(header, axis, position);
      emit_walk(header, grid_axis - 1, index, run_item);
    };
    Value* first = builder_.CreateAdd(
        builder_.CreateMul(block, place(Place::block_threads, grid_axis)), thread);
    if (reductions_.empty()) {
      emit_if(builder_, builder_.CreateICmpULT(first, end), [&] { visit(first); });
    } else {
      emit_loop(builder_, first, end, place(Place::grid_threads, grid_axis), Unroll::never, visit);
    }
  }

  void emit_list_walk(Value* header, std::vector<Value*>& index,
                      llvm::function_ref<void()> run_item) {
    const ListReader list(builder_, header, kGlobalSpace, signature_.index_rank, entry_.variant);
    Value* first = builder_.CreateAdd(
        builder_.CreateMul(place(Place::block, 0), place(Place::block_threads, 0)),
        place(Place::thread, 0));
    Value* end = builder_.CreateNSWMul(list.count(), list.box_items());
    Value* step = widened(place(Place::grid_threads, 0));
    emit_loop(builder_, widened(first), end, step, Unroll::never, [&](Value* item) {
      const ListReader::Box box = list.box(builder_.CreateUDiv(item, list.box_items()));
      const std::vector<Value*> places = list.places(builder_.CreateURem(item, list.box_items()));
      for (std::size_t axis = 0; axis < index.size(); ++axis) {
        index[axis] = builder_.CreateNSWAdd(box.origin[axis], places[axis]);
      }
      Value* bit =
          builder_.CreateAnd(builder_.CreateTrunc(places.back(), builder_.getInt32Ty()), 31);
      emit_if(builder_,
              builder_.CreateIsNotNull(builder_.CreateAnd(builder_.CreateLShr(box.mask, bit), 1)),
              run_item);
    });
  }

  // void (header, the item's arguments...): runs the thread's items, and returns if one fails. It
  // is a function so that `noalias` on its parameters holds across items, not just within one.
  llvm::Function* build_items() {
    llvm::Function& item = *item_.pieces.front().function;
    std::vector<llvm::Type*> types{builder_.getPtrTy()};
    llvm::append_range(types, item.getFunctionType()->params().drop_front(signature_.index_rank));
    llvm::Function* items = start_function(
        builder_, module_, llvm::FunctionType::get(builder_.getVoidTy(), types, false),
        entry_.symbol + ".items");
    items->setLinkage(llvm::GlobalValue::InternalLinkage);
    items->addFnAttr(llvm::Attribute::AlwaysInline);

    ReportContext reports{.arguments = items->getArg(0),
                          .index = std::vector<Value*>(signature_.index_rank),
                          .failed = add_block(builder_, "failed"),
                          .scope = shim_.device_scope(module_.getContext()),
                          .address_space = kGlobalSpace};
    llvm::IRBuilder<>(reports.failed).CreateRetVoid();
    llvm::CallInst* call = nullptr;
    std::vector<Value*> shared;
    llvm::append_range(shared, llvm::make_pointer_range(llvm::drop_begin(items->args())));
    const ArgumentBlock header = block_at(reports.arguments);
    const auto run_item = [&] {
      std::vector<Value*> arguments = reports.index;
      llvm::append_range(arguments, shared);
      call = builder_.CreateCall(&item, arguments);
    };
    if (entry_.variant.listed) {
      emit_list_walk(reports.arguments, reports.index, run_item);
    } else {
      emit_walk(header, kGridAxes - 1, reports.index, run_item);
    }
    builder_.CreateRetVoid();
    inline_call(*call);
    lower_reports(*items, reports);

    mark_unaliased(*items, 1, layout_, entry_.variant);
    return items;
  }

  Parameter start_kernel(const std::string& name,
                         unsigned threads = device_abi::kGpuMaxBlockThreads) {
    const bool by_value = device_abi::passes_by_value(layout_.size);
    const std::uint64_t bytes =
        by_value ? kHeaderOffset + layout_.size : sizeof(device_abi::GpuLaunch);
    llvm::Function* kernel =
        shim_.start_kernel(builder_, module_, name,
                           llvm::ArrayType::get(builder_.getInt64Ty(), bytes / kWord), threads);
    kernel->setConvergent();
    Value* launch = builder_.CreateAddrSpaceCast(kernel->getArg(0), builder_.getPtrTy());
    Value* header = at_offset(builder_, launch, kHeaderOffset);
    return {
        launch, header,
        by_value ? header : block_at(launch).pointer(offsetof(device_abi::GpuLaunch, arguments))};
  }

  // A plain load, which the nearest cache can serve: only failures of earlier launches must be
  // seen. Threads can disagree about one of this launch, so no barrier may depend on the answer.
  Value* may_run(const Parameter& parameter) {
    Value* failed =
        builder_.CreateLoad(builder_.getInt32Ty(), block_at(parameter.header).results());
    return builder_.CreateIsNull(builder_.CreateFreeze(failed));
  }

  // LLVM then moves an element in accesses as wide as its alignment.
  void assume_aligned(const Slot& slot, std::vector<Value*>& view) {
    const std::uint64_t alignment = slot.gained_alignment();
    if (alignment == 0) return;
    llvm::cast<llvm::LoadInst>(view.front()->stripPointerCasts())
        ->setMetadata(llvm::LLVMContext::MD_align,
                      llvm::MDNode::get(module_.getContext(), llvm::ConstantAsMetadata::get(
                                                                  builder_.getInt64(alignment))));
    for (Value*& stride : llvm::drop_begin(view, 1 + slot.rank)) {
      stride = builder_.CreateAnd(stride, ~(alignment - 1));
    }
  }

  std::vector<Value*> item_arguments(const Parameter& parameter) {
    const ArgumentBlock block = block_at(parameter.slots);
    std::vector<Value*> arguments{parameter.header};
    auto reduction = reductions_.begin();
    for (std::size_t i = 0; i < layout_.slots.size(); ++i) {
      const Slot& slot = layout_.slots[i];
      if (slot.is_reduction()) {
        arguments.push_back((reduction++)->accumulator);
        continue;
      }
      std::vector<Value*> values = block.slot(slot, assumptions_of(entry_.variant, i));
      if (entry_.variant.narrow && slot.kind == ParameterKind::view) {
        for (Value*& size : llvm::drop_begin(values)) size = widened(narrowed(size));
      }
      if (entry_.variant.aligned) assume_aligned(slot, values);
      llvm::append_range(arguments, values);
    }
    if (signature_.result) arguments.push_back(block.pointer(layout_.result_offset));
    return arguments;
  }

  Value* partial_at(const Parameter& parameter, Value* number, const Reduction& reduction,
                    Value* component) {
    Value* partials = block_at(parameter.launch).pointer(offsetof(device_abi::GpuLaunch, partials));
    Value* partial = builder_.CreateInBoundsPtrAdd(
        partials, builder_.CreateMul(number, builder_.getInt64(partial_bytes_)));
    return builder_.CreateInBoundsPtrAdd(at_offset(builder_, partial, reduction.offset), component);
  }

  Value* target_of(const Parameter& parameter, const Slot& slot, Value* component) {
    return builder_.CreateInBoundsPtrAdd(block_at(parameter.slots).pointer(slot.offset), component);
  }

  Value* grid_blocks(int axis) {
    return builder_.CreateUDiv(place(Place::grid_threads, axis), place(Place::block_threads, axis));
  }

  Value* block_number() {
    Value* number = place(Place::block, kGridAxes - 1);
    for (int axis = kGridAxes - 2; axis >= 0; --axis) {
      number = builder_.CreateAdd(builder_.CreateMul(number, grid_blocks(axis)),
                                  place(Place::block, axis));
    }
    return widened(number);
  }

  void publish(const Parameter& parameter, const Reduction& reduction, Value* component,
               Value* total) {
    Value* partials = block_at(parameter.launch).word(offsetof(device_abi::GpuLaunch, partials));
    emit_if(builder_, builder_.CreateIsNull(partials), [&] {
      combine_atomically(builder_, shim_, *reduction.slot,
                         target_of(parameter, *reduction.slot, component), total);
    });
    emit_if(builder_, builder_.CreateIsNotNull(partials), [&] {
      builder_.CreateStore(total, partial_at(parameter, block_number(), reduction, component));
    });
  }

  void add_accumulators() {
    for (Reduction& reduction : reductions_) {
      const Slot& slot = *reduction.slot;
      reduction.accumulator = add_local(
          builder_,
          llvm::ArrayType::get(number_type(slot), slot.element.size() / slot.element.scalar.size));
      for_each_component(builder_, slot, [&](Value* component) {
        builder_.CreateStore(reduction_identity(module_.getContext(), slot),
                             builder_.CreateInBoundsPtrAdd(reduction.accumulator, component));
      });
    }
  }

  // Combines a number over the block, and hands the total to what the first thread then runs.
  using Reduce = llvm::function_ref<void(const Slot&, Value*, llvm::function_ref<void(Value*)>)>;

  // Every thread gets here, also one whose item failed or that had none.
  void end_kernel(const Parameter& parameter, Value* runs, Reduce reduce) {
    for (const Reduction& reduction : reductions_) {
      for_each_component(builder_, *reduction.slot, [&](Value* component) {
        Value* own =
            builder_.CreateLoad(number_type(*reduction.slot),
                                builder_.CreateInBoundsPtrAdd(reduction.accumulator, component));
        reduce(*reduction.slot, own, [&](Value* total) {
          emit_if(builder_, runs, [&] { publish(parameter, reduction, component, total); });
        });
      });
    }
    builder_.CreateRetVoid();
  }

  void build_kernel(llvm::Function* items) {
    const Parameter parameter = start_kernel(entry_.symbol);
    add_accumulators();
    Value* runs = may_run(parameter);
    emit_if(builder_, runs, [&] { builder_.CreateCall(items, item_arguments(parameter)); });
    std::optional<BlockReduction> block;
    if (!reductions_.empty()) block.emplace(builder_, shim_);
    end_kernel(parameter, runs, [&](const Slot& slot, Value* own, auto use) {
      if (block) block->reduce(slot, own, use);
    });
  }

  // Emits the block's walk over groups along one axis, and within it the later axes.
  void emit_group_walk(const Parameter& parameter, int axis, GroupPlace& group,
                       llvm::function_ref<void()> run_group) {
    const int rank = signature_.index_rank;
    if (axis == rank) return run_group();
    const auto range_word = [&](int number) {
      Value* word = block_at(parameter.slots).word(layout_.range_offset + (kWord * number));
      return entry_.variant.narrow ? widened(narrowed(word)) : word;
    };
    const int grid_axis = rank - 1 - axis;
    Value* items = builder_.getInt64(signature_.group[axis]);
    Value* origin = builder_.getInt64(0);
    Value* groups = nullptr;
    if (entry_.variant.listed) {
      group.end.push_back(
          ListReader(builder_, parameter.header, kGlobalSpace, rank, entry_.variant).count());
      groups = builder_.CreateUDiv(
          builder_.CreateAdd(group.end.back(), builder_.getInt64(signature_.group[axis] - 1)),
          items);
    } else {
      group.end.push_back(range_word(rank + axis));
      origin = block_at(parameter.header).origin(axis);
      groups = widened(narrowed(block_at(parameter.header).extent(axis)));
    }
    const auto visit = [&](Value* position) {
      const auto fitted = [&](Value* value) {
        const bool fits = entry_.variant.narrow && !entry_.variant.listed;
        return fits ? widened(builder_.CreateTrunc(value, builder_.getInt32Ty())) : value;
      };
      group.id.push_back(fitted(builder_.CreateNSWAdd(origin, position)));
      group.first.push_back(fitted(
          builder_.CreateNSWAdd(range_word(axis), builder_.CreateNSWMul(group.id.back(), items))));
      emit_group_walk(parameter, axis + 1, group, run_group);
    };
    Value* block = widened(place(Place::block, grid_axis));
    if (!steps_over_groups()) return visit(block);
    emit_loop(builder_, block, groups, widened(grid_blocks(grid_axis)), Unroll::never, visit);
  }

  bool steps_over_groups() const { return entry_.variant.listed || !reductions_.empty(); }

  void build_group_kernel() {
    entry_.group_items = static_cast<std::uint32_t>(signature_.group.count());
    const Parameter parameter = start_kernel(entry_.symbol, entry_.group_items);
    add_accumulators();
    Value* runs = may_run(parameter);
    const std::vector<Value*> arguments = item_arguments(parameter);
    GroupRunner runner(builder_, shim_, signature_, item_, steps_over_groups());
    llvm::BasicBlock* stop = add_block(builder_, "stop");
    GroupPlace group;
    emit_group_walk(parameter, 0, group, [&] { runner.run(group, arguments, runs, stop); });
    builder_.CreateBr(stop);
    builder_.SetInsertPoint(stop);
    end_kernel(parameter, runs, [&](const Slot& slot, Value* own, auto use) {
      Value* total = runner.combiner().combine(slot, own, false).total;
      emit_if(builder_, builder_.CreateIsNull(place(Place::thread, 0)), [&] { use(total); });
    });

    entry_.shared_bytes = runner.shared_bytes();
    if (shim_.max_shared_bytes() != 0 && entry_.shared_bytes > shim_.max_shared_bytes()) {
      fail(ErrorCode::unsupported, "{}, and the limit on this GPU is {}",
           describe_shared_need(signature_, entry_.shared_bytes), shim_.max_shared_bytes());
    }
  }

  void build_finish() {
    const Parameter parameter =
        start_kernel(entry_.symbol + std::string(device_abi::kGpuFinishSuffix));
    Value* runs = may_run(parameter);
    Value* count =
        builder_.CreateSelect(runs, block_at(parameter.header).extent(0), builder_.getInt64(0));
    Value* first = widened(place(Place::thread, 0));
    Value* step = widened(place(Place::block_threads, 0));
    BlockReduction block(builder_, shim_);
    for (const Reduction& reduction : reductions_) {
      const Slot& slot = *reduction.slot;
      llvm::Type* type = number_type(slot);
      const auto combine_at = [&](Value* into, Value* more) {
        builder_.CreateStore(combine(builder_, slot, builder_.CreateLoad(type, into), more), into);
      };
      Value* own = add_local(builder_, type);
      for_each_component(builder_, slot, [&](Value* component) {
        builder_.CreateStore(reduction_identity(module_.getContext(), slot), own);
        emit_loop(builder_, first, count, step, Unroll::never, [&](Value* number) {
          combine_at(
              own, builder_.CreateLoad(type, partial_at(parameter, number, reduction, component)));
        });
        block.reduce(slot, builder_.CreateLoad(type, own), [&](Value* total) {
          emit_if(builder_, runs,
                  [&] { combine_at(target_of(parameter, slot, component), total); });
        });
      });
    }
    builder_.CreateRetVoid();
  }

  llvm::Module& module_;
  const GpuShim& shim_;
  const Signature& signature_;
  Entry& entry_;
  ArgumentLayout layout_;
  const Pieces& item_;
  llvm::IRBuilder<> builder_;
  std::vector<Reduction> reductions_;
  std::uint64_t partial_bytes_ = 0;
};

}  // namespace

void add_gpu_entry(llvm::Module& module, const GpuShim& shim, const Signature& signature,
                   Entry& entry, const Pieces& item) {
  WrapperBuilder(module, shim, signature, entry, item).build();
}

}  // namespace kiln::compiler

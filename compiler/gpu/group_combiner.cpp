#include "compiler/gpu/group_combiner.hpp"

#include <llvm/IR/Module.h>

#include "compiler/gpu/block_reduction.hpp"
#include "compiler/passes/control_flow.hpp"
#include "compiler/passes/reductions.hpp"
#include "image/shared_memory.hpp"

namespace kiln::compiler {

using llvm::Value;

llvm::GlobalVariable* SharedMemory::add(llvm::Function& kernel, std::uint64_t bytes) {
  bytes = padded_shared_bytes(bytes);
  llvm::Type* type = llvm::ArrayType::get(llvm::Type::getInt8Ty(kernel.getContext()), bytes);
  auto* variable = new llvm::GlobalVariable(
      *kernel.getParent(), type, false, llvm::GlobalValue::InternalLinkage,
      llvm::UndefValue::get(type), kernel.getName() + "_shared_" + std::to_string(bytes_), nullptr,
      llvm::GlobalValue::NotThreadLocal, kSharedSpace);
  variable->setAlignment(llvm::Align(device_abi::kSharedAlignment));
  bytes_ += bytes;
  return variable;
}

GroupCombiner::GroupCombiner(llvm::IRBuilder<>& builder, const GpuShim& shim, SharedMemory& memory,
                             unsigned threads)
    : builder_(builder),
      shim_(shim),
      memory_(memory),
      threads_(threads),
      thread_(shim.place(builder, Place::thread, 0)),
      turn_(add_local(builder, builder.getInt32Ty())) {
  builder.CreateStore(builder.getInt32(0), turn_);
}

GroupCombiner::Results GroupCombiner::combine(const Slot& slot, Value* value, bool scans) {
  const unsigned wave = shim_.wave_threads();
  return wave > 1 && threads_ % wave == 0 ? combine_by_waves(slot, value)
                                          : combine_in_memory(slot, value, scans);
}

Value* GroupCombiner::scratch(llvm::Type* type, unsigned count) {
  const unsigned bytes = std::max(type->getScalarSizeInBits() / 8, 4U);
  llvm::GlobalVariable*& variable = scratch_[bytes];
  if (variable == nullptr) {
    variable = memory_.add(*builder_.GetInsertBlock()->getParent(), std::uint64_t{bytes} * count);
  }
  return variable;
}

// Over the totals of the block's parts: those before the thread's own, and all.
GroupCombiner::Results GroupCombiner::combine_parts(const Slot& slot, Value* totals, unsigned parts,
                                                    Value* own_part) {
  Value* identity = reduction_identity(builder_.getContext(), slot);
  llvm::Type* type = identity->getType();
  Results results{identity, identity};
  for (unsigned part = 0; part < parts; ++part) {
    results.before = builder_.CreateSelect(builder_.CreateICmpEQ(own_part, builder_.getInt32(part)),
                                           results.total, results.before);
    Value* more =
        builder_.CreateLoad(type, builder_.CreateConstInBoundsGEP1_32(type, totals, part));
    results.total = compiler::combine(builder_, slot, results.total, more);
  }
  return results;
}

GroupCombiner::Results GroupCombiner::combine_by_waves(const Slot& slot, Value* value) {
  llvm::Type* type = value->getType();
  const unsigned waves = threads_ / shim_.wave_threads();
  Value* size = builder_.getInt32(shim_.wave_threads());
  Value* lane = builder_.CreateURem(thread_, size);
  Value* wave = builder_.CreateUDiv(thread_, size);
  Value* before = reduction_identity(builder_.getContext(), slot);
  for (unsigned distance = 1; distance < shim_.wave_threads(); distance *= 2) {
    Value* other = exchange_number(builder_, shim_, value, lane, distance);
    before = builder_.CreateSelect(builder_.CreateIsNull(builder_.CreateAnd(lane, distance)),
                                   before, compiler::combine(builder_, slot, other, before));
    value = compiler::combine(builder_, slot, value, other);
  }
  Value* turn = builder_.CreateLoad(builder_.getInt32Ty(), turn_);
  builder_.CreateStore(builder_.CreateXor(turn, waves), turn_);
  Value* totals = builder_.CreateInBoundsGEP(type, scratch(type, 2 * waves), turn);
  emit_if(builder_, builder_.CreateIsNull(lane),
          [&] { builder_.CreateStore(value, builder_.CreateInBoundsGEP(type, totals, wave)); });
  shim_.barrier(builder_);
  const Results outer = combine_parts(slot, totals, waves, wave);
  return {compiler::combine(builder_, slot, outer.before, before), outer.total};
}

// A few threads each take a stretch of the numbers. Its length is odd, to spread them over the
// banks.
GroupCombiner::Results GroupCombiner::combine_in_memory(const Slot& slot, Value* value,
                                                        bool scans) {
  llvm::Type* type = value->getType();
  unsigned length = 1;
  while (length * length < threads_) length += 2;
  const unsigned parts = llvm::divideCeil(threads_, length);
  Value* numbers = scratch(type, (parts * length) + parts);
  Value* totals = builder_.CreateConstInBoundsGEP1_32(type, numbers, parts * length);
  Value* own = builder_.CreateInBoundsGEP(type, numbers, thread_);
  builder_.CreateStore(value, own);
  shim_.barrier(builder_);
  emit_if(builder_, builder_.CreateICmpULT(thread_, builder_.getInt32(parts)), [&] {
    Value* total = reduction_identity(builder_.getContext(), slot);
    Value* first = builder_.CreateNUWMul(thread_, builder_.getInt32(length));
    for (unsigned step = 0; step < length; ++step) {
      Value* number = builder_.CreateNUWAdd(first, builder_.getInt32(step));
      Value* address = builder_.CreateInBoundsGEP(type, numbers, number);
      Value* more = compiler::combine(builder_, slot, total, builder_.CreateLoad(type, address));
      if (scans) builder_.CreateStore(total, address);
      const bool always_exists = ((parts - 1) * length) + step < threads_;
      total = always_exists
                  ? more
                  : builder_.CreateSelect(
                        builder_.CreateICmpULT(number, builder_.getInt32(threads_)), more, total);
    }
    builder_.CreateStore(total, builder_.CreateInBoundsGEP(type, totals, thread_));
  });
  shim_.barrier(builder_);
  const Results outer =
      combine_parts(slot, totals, parts, builder_.CreateUDiv(thread_, builder_.getInt32(length)));
  return {compiler::combine(builder_, slot, outer.before, builder_.CreateLoad(type, own)),
          outer.total};
}

}  // namespace kiln::compiler

#include "compiler/gpu/block_reduction.hpp"

#include <llvm/IR/Module.h>

#include "compiler/passes/control_flow.hpp"
#include "compiler/passes/reductions.hpp"
#include "image/gpu_abi.hpp"

namespace kiln::compiler {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::Value;

constexpr unsigned kShuffleBits = 32;

// The chips' own float minimum and maximum do not all order zeros or ignore NaN.
void combine_by_swapping(llvm::IRBuilder<>& builder, llvm::SyncScope::ID scope, const Slot& slot,
                         Value* target, Value* value) {
  llvm::Type* bits = builder.getIntNTy(slot.element.scalar.size * 8);
  llvm::LoadInst* first = builder.CreateLoad(bits, target);
  first->setAtomic(AtomicOrdering::Monotonic, scope);
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* compare = add_block(builder, "compare");
  llvm::BasicBlock* swap = add_block(builder, "swap");
  llvm::BasicBlock* done = add_block(builder, "done");
  builder.CreateBr(compare);

  builder.SetInsertPoint(compare);
  llvm::PHINode* old = builder.CreatePHI(bits, 2);
  Value* wanted = builder.CreateBitCast(
      combine(builder, slot, builder.CreateBitCast(old, value->getType()), value), bits);
  builder.CreateCondBr(builder.CreateICmpEQ(old, wanted), done, swap);

  builder.SetInsertPoint(swap);
  Value* result = builder.CreateAtomicCmpXchg(target, old, wanted, {}, AtomicOrdering::Monotonic,
                                              AtomicOrdering::Monotonic, scope);
  old->addIncoming(first, before);
  old->addIncoming(builder.CreateExtractValue(result, 0), swap);
  builder.CreateCondBr(builder.CreateExtractValue(result, 1), done, compare);
  builder.SetInsertPoint(done);
}

}  // namespace

void for_each_component(llvm::IRBuilder<>& builder, const Slot& slot,
                        llvm::function_ref<void(Value*)> body) {
  // Unrolled, the accumulator can live in registers. A larger one would not fit them anyway.
  constexpr std::uint64_t kMostUnrolled = 16;
  const std::uint64_t step = slot.element.scalar.size;
  const std::uint64_t count = slot.element.size() / step;
  if (count == 1) return body(builder.getInt64(0));
  emit_loop(builder, builder.getInt64(0), builder.getInt64(count * step), builder.getInt64(step),
            count <= kMostUnrolled ? Unroll::fully : Unroll::never, body);
}

void combine_atomically(llvm::IRBuilder<>& builder, const GpuShim& shim, const Slot& slot,
                        Value* target, Value* value) {
  const llvm::SyncScope::ID scope = shim.device_scope(builder.getContext());
  const TypeKind kind = slot.element.scalar.kind;
  const bool is_max = slot.kind == ParameterKind::max;
  AtomicRMWInst::BinOp operation = is_max ? AtomicRMWInst::UMax : AtomicRMWInst::UMin;
  if (slot.kind == ParameterKind::sum) {
    operation = kind == TypeKind::floating ? AtomicRMWInst::FAdd : AtomicRMWInst::Add;
  } else if (kind == TypeKind::signed_int) {
    operation = is_max ? AtomicRMWInst::Max : AtomicRMWInst::Min;
  } else if (kind == TypeKind::floating) {
    return combine_by_swapping(builder, scope, slot, target, value);
  }
  builder.CreateAtomicRMW(operation, target, value, {}, AtomicOrdering::Monotonic, scope);
}

Value* exchange_number(llvm::IRBuilder<>& builder, const GpuShim& shim, Value* value, Value* lane,
                       unsigned distance) {
  llvm::Type* bits = builder.getIntNTy(value->getType()->getScalarSizeInBits());
  Value* whole = builder.CreateBitCast(value, bits);
  Value* other = llvm::ConstantInt::get(bits, 0);
  for (unsigned shift = 0; shift < bits->getIntegerBitWidth(); shift += kShuffleBits) {
    Value* word = builder.CreateZExtOrTrunc(builder.CreateLShr(whole, shift), builder.getInt32Ty());
    word = builder.CreateZExtOrTrunc(shim.exchange(builder, word, lane, distance), bits);
    other = builder.CreateOr(other, builder.CreateShl(word, shift));
  }
  return builder.CreateBitCast(other, value->getType());
}

BlockReduction::BlockReduction(llvm::IRBuilder<>& builder, const GpuShim& shim)
    : builder_(builder), shim_(shim) {
  if (const NativeWaves* native = shim.native_waves()) {
    place_ = native->wave_place(builder);
    is_first_ = builder.CreateAnd(place_.leads, builder.CreateIsNull(place_.wave));
  } else {
    Value* threads = builder.getInt32(1);
    Value* thread = builder.getInt32(0);
    for (unsigned axis = 0; axis < 3; ++axis) {
      thread = builder.CreateAdd(
          thread, builder.CreateMul(threads, shim.place(builder, Place::thread, axis)));
      threads = builder.CreateMul(threads, shim.place(builder, Place::block_threads, axis));
    }
    Value* size = builder.getInt32(shim.wave_threads());
    lane_ = builder.CreateURem(thread, size);
    place_ = {builder.CreateIsNull(lane_), builder.CreateUDiv(thread, size),
              builder.CreateUDiv(threads, size)};
    is_first_ = builder.CreateIsNull(thread);
  }

  llvm::Type* row = llvm::ArrayType::get(builder.getInt64Ty(),
                                         device_abi::kGpuMaxBlockThreads / shim.wave_threads());
  llvm::Type* rows = llvm::ArrayType::get(row, 2);
  llvm::Function& kernel = *builder.GetInsertBlock()->getParent();
  totals_ =
      new llvm::GlobalVariable(*kernel.getParent(), rows, false, llvm::GlobalValue::InternalLinkage,
                               llvm::PoisonValue::get(rows), kernel.getName() + "_totals", nullptr,
                               llvm::GlobalValue::NotThreadLocal, kSharedSpace);
  totals_->setAlignment(llvm::Align(sizeof(std::uint64_t)));
  row_ = add_local(builder, builder.getInt32Ty());
  builder.CreateStore(builder.getInt32(0), row_);
}

void BlockReduction::reduce(const Slot& slot, Value* value, llvm::function_ref<void(Value*)> use) {
  if (const NativeWaves* native = shim_.native_waves())
    value = native->reduce(builder_, slot, value);
  for (unsigned distance = shim_.wave_threads() / 2; distance != 0; distance /= 2) {
    value =
        combine(builder_, slot, value, exchange_number(builder_, shim_, value, lane_, distance));
  }
  Value* row = builder_.CreateLoad(builder_.getInt32Ty(), row_);
  builder_.CreateStore(builder_.CreateXor(row, 1), row_);
  const auto total_of = [&](Value* wave) {
    return builder_.CreateInBoundsGEP(totals_->getValueType(), totals_,
                                      {builder_.getInt32(0), row, wave});
  };
  emit_if(builder_, place_.leads, [&] { builder_.CreateStore(value, total_of(place_.wave)); });
  shim_.barrier(builder_);

  emit_if(builder_, is_first_, [&] {
    llvm::Type* type = value->getType();
    Value* total = add_local(builder_, type);
    builder_.CreateStore(value, total);
    Value* one = builder_.getInt32(1);
    emit_loop(builder_, one, place_.waves, one, Unroll::never, [&](Value* wave) {
      Value* so_far = builder_.CreateLoad(type, total);
      Value* more = builder_.CreateLoad(type, total_of(wave));
      builder_.CreateStore(combine(builder_, slot, so_far, more), total);
    });
    use(builder_.CreateLoad(type, total));
  });
}

}  // namespace kiln::compiler

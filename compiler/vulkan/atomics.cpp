// Vulkan's atomics are on integers, but for an optional float add.
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/passes/control_flow.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::Value;

unsigned bits_of(const AtomicRMWInst& update) {
  return update.getDataLayout().getTypeSizeInBits(update.getType());
}

bool is_native(AtomicRMWInst& update, Features& features) {
  using enum AtomicRMWInst::BinOp;
  if (update.getOperation() == FAdd) {
    if (may_be_shared(*update.getFunction(), update.getPointerOperand())) return false;
    return features.take(update.getType()->isFloatTy() ? device_abi::kVulkanFloat32AtomicAdd
                                                       : device_abi::kVulkanFloat64AtomicAdd);
  }
  return update.getType()->isIntOrPtrTy() && bits_of(update) >= kWordBits &&
         llvm::is_contained({Xchg, Add, Sub, And, Or, Xor, Max, Min, UMax, UMin},
                            update.getOperation());
}

// A reduction of 8 or 16 bits swaps the whole word around it.
void update_by_swapping(AtomicRMWInst& update) {
  llvm::IRBuilder<> builder(&update);
  llvm::IntegerType* own = builder.getIntNTy(bits_of(update));
  llvm::Type* bits = builder.getIntNTy(std::max(bits_of(update), kWordBits));
  Value* target = update.getPointerOperand();
  Value* shift = llvm::ConstantInt::get(bits, 0);
  if (own != bits) {
    Value* skipped = builder.CreateAnd(builder.CreatePtrToInt(target, bits), (kWordBits / 8) - 1);
    target = builder.CreatePtrAdd(target, builder.CreateNeg(skipped));
    shift = builder.CreateShl(skipped, 3);
  }
  Value* before = nullptr;
  emit_before(builder, update, [&] {
    // A stale first guess only costs a turn.
    Value* guess = builder.CreateFreeze(builder.CreateLoad(bits, target));
    llvm::BasicBlock* start = builder.GetInsertBlock();
    llvm::BasicBlock* swap = add_block(builder, "swap");
    llvm::BasicBlock* done = add_block(builder, "done");
    builder.CreateBr(swap);
    builder.SetInsertPoint(swap);
    llvm::PHINode* old = builder.CreatePHI(bits, 2);
    Value* own_old = builder.CreateTrunc(builder.CreateLShr(old, shift), own);
    before = builder.CreateBitCast(own_old, update.getType());
    Value* wanted =
        llvm::buildAtomicRMWValue(update.getOperation(), builder, before, update.getValOperand());
    wanted = builder.CreateBitCast(wanted, own);
    if (own != bits) {
      Value* change = builder.CreateZExt(builder.CreateXor(wanted, own_old), bits);
      wanted = builder.CreateXor(old, builder.CreateShl(change, shift));
    }
    Value* result = builder.CreateAtomicCmpXchg(target, old, wanted, {}, AtomicOrdering::Monotonic,
                                                AtomicOrdering::Monotonic);
    old->addIncoming(guess, start);
    old->addIncoming(builder.CreateExtractValue(result, 0), swap);
    builder.CreateCondBr(builder.CreateExtractValue(result, 1), done, swap);
    builder.SetInsertPoint(done);
  });
  replace(update, before);
}

// Updates are relaxed already: see normalise_atomics().
void add_fences(llvm::Instruction& atomic) {
  AtomicOrdering order = AtomicOrdering::Monotonic;
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&atomic)) order = load->getOrdering();
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&atomic)) order = store->getOrdering();
  if (const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&atomic)) {
    order = swap->getMergedOrdering();
  }
  if (llvm::isReleaseOrStronger(order))
    llvm::IRBuilder<>(&atomic).CreateFence(AtomicOrdering::Release);
  if (llvm::isAcquireOrStronger(order)) {
    llvm::IRBuilder<>(atomic.getNextNode()).CreateFence(AtomicOrdering::Acquire);
  }
}

}  // namespace

void expand_atomics(llvm::Function& kernel, Features& features) {
  for (llvm::Instruction* atomic : find_all<llvm::Instruction>(kernel)) {
    if (!atomic->isAtomic()) continue;
    add_fences(*atomic);
    auto* update = llvm::dyn_cast<AtomicRMWInst>(atomic);
    if (update != nullptr && !is_native(*update, features)) update_by_swapping(*update);
  }
}

}  // namespace kiln::compiler::vulkan

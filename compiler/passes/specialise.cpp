#include "compiler/passes/specialise.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <kiln/kernel/abi.hpp>

#include "compiler/item.hpp"
#include "compiler/passes/arguments.hpp"
#include "compiler/passes/field_layouts.hpp"
#include "compiler/passes/field_marks.hpp"
#include "compiler/passes/optimizer.hpp"

namespace kiln::compiler {
namespace {

// At a barrier, other items write to what this one's pointers reach.
void assume_group(llvm::Function& item, const Signature& signature) {
  for (int axis = 0; axis < signature.index_rank; ++axis) {
    const llvm::ConstantRange places(llvm::APInt(64, 0), llvm::APInt(64, signature.group[axis]));
    item.addParamAttr(axis,
                      llvm::Attribute::get(item.getContext(), llvm::Attribute::Range, places));
  }
  unsigned position = signature.index_rank;
  for (const Slot& slot : lay_out_arguments(signature).slots) {
    if (slot.is_window() && slot.writable) item.removeParamAttr(position, llvm::Attribute::NoAlias);
    position += parameter_count(slot);
  }
  for (unsigned shared = GroupParameters(signature).shared; shared < item.arg_size(); ++shared) {
    item.addParamAttr(shared, llvm::Attribute::getWithAlignment(
                                  item.getContext(), llvm::Align(device_abi::kSharedAlignment)));
  }
  for (llvm::Argument& parameter : item.args()) parameter.addAttr(llvm::Attribute::NoUndef);
}

void assume_variant(llvm::Function& item, const Signature& signature, const Variant& variant) {
  llvm::IRBuilder<> builder(item.getContext());
  const ArgumentLayout layout = lay_out_arguments(signature);
  const llvm::Attribute not_negative =
      llvm::Attribute::get(item.getContext(), llvm::Attribute::Range,
                           llvm::ConstantRange(llvm::APInt(64, 0), llvm::APInt::getSignMask(64)));
  unsigned position = signature.index_rank;
  mark_unaliased(item, position, layout, variant);
  if (signature.has_group()) assume_group(item, signature);
  for (std::size_t i = 0; i < layout.slots.size(); ++i) {
    const Slot& slot = layout.slots[i];
    const Assumptions assumed = assumptions_of(variant, i);
    llvm::Argument* first = item.getArg(position);
    position += parameter_count(slot);
    if (passed_directly(slot)) {
      if (slot.kind != ParameterKind::constant || !assumed.fixed) continue;
      const llvm::APInt bits = llvm::APInt(64, assumed.value).trunc(slot.element.scalar.size * 8);
      first->replaceAllUsesWith(builder.CreateBitCast(builder.getInt(bits), first->getType()));
      continue;
    }
    if (slot.kind == ParameterKind::field) {
      fold_layout(*first, assumed);
      continue;
    }
    for (int axis = 0; axis < slot.rank; ++axis) {
      item.getArg(first->getArgNo() + 1 + axis)->addAttr(not_negative);
    }
    if (slot.kind == ParameterKind::view && slot.rank > 0 && assumed.unit_stride) {
      item.getArg(position - 1)->replaceAllUsesWith(builder.getInt64(slot.element.size()));
    }
  }
}

bool indexes_local_array(const llvm::Instruction& instruction) {
  const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
  return step != nullptr && !step->hasAllConstantIndices() &&
         llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(step));
}

// A local array stays in registers only if every loop over it is unrolled, and a field's neighbours
// are only then known. Both are worth more code than LLVM would spend. Returns the loop's size once
// that is done.
std::uint64_t ask_to_unroll(llvm::Loop& loop, const llvm::LoopInfo& loops,
                            llvm::ScalarEvolution& evolution) {
  constexpr std::uint64_t kMostTrips = 32;
  constexpr std::uint64_t kMostInstructions = 2500;
  std::uint64_t size = 0;
  for (llvm::Loop* inner : loop) size += ask_to_unroll(*inner, loops, evolution);
  bool pays = false;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    if (loops.getLoopFor(block) == &loop) size += block->size();
    pays = pays || llvm::any_of(*block, indexes_local_array) || llvm::any_of(*block, is_cell_mark);
  }
  const llvm::BasicBlock* latch = loop.getLoopLatch();
  if (!pays || latch == nullptr || !loop.isLoopExiting(latch)) return size;
  const std::uint64_t trips = evolution.getSmallConstantTripCount(&loop, latch);
  if (trips == 0 || trips > kMostTrips || trips * size > kMostInstructions ||
      (llvm::hasUnrollTransformation(&loop) & llvm::TM_Disable) != 0) {
    return size;
  }
  llvm::addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", trips);
  return trips * size;
}

void simplify(llvm::Function& item, Optimizer& optimizer,
              const llvm::TargetLibraryInfoImpl& functions) {
  optimizer.run(item,
                "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
                "loop-mssa(loop-rotate,licm<allowspeculation>),simplifycfg,"
                "instcombine<no-verify-fixpoint>,loop-simplify");
  {
    llvm::DominatorTree dominators(item);
    llvm::LoopInfo loops(dominators);
    if (loops.empty()) return;
    llvm::TargetLibraryInfo library(functions);
    llvm::AssumptionCache assumptions(item);
    llvm::ScalarEvolution evolution(item, library, assumptions, dominators, loops);
    for (llvm::Loop* loop : loops) ask_to_unroll(*loop, loops, evolution);
  }
  optimizer.run(item,
                "loop(loop-unroll-full),sroa,early-cse<memssa>,"
                "instcombine<no-verify-fixpoint>,simplifycfg");
}

}  // namespace

void specialise_item(llvm::Function& item, const Signature& signature, const Variant& variant,
                     Optimizer& optimizer, const llvm::TargetLibraryInfoImpl& library) {
  assume_variant(item, signature, variant);
  unroll_walks(item, optimizer, library);
  simplify(item, optimizer, library);
}

llvm::Function& copy_of(llvm::Function& function) {
  llvm::ValueToValueMapTy copies;
  return *llvm::CloneFunction(&function, copies);
}

}  // namespace kiln::compiler

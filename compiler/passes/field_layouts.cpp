#include "compiler/passes/field_layouts.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <kiln/kernel/field_abi.hpp>

#include "compiler/passes/optimizer.hpp"

namespace kiln::compiler {
namespace {

constexpr const char* kLayoutName = "kiln.layout";
// One for the loops over axes, one for those over levels, and two for walks within walks.
constexpr int kMostFoldingRounds = 4;
constexpr unsigned kMostTrips = 32;

// The address of a load from a constant layout, or null.
const llvm::Value* layout_address(const llvm::Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (load == nullptr) return nullptr;
  const llvm::Value* object = llvm::getUnderlyingObject(load->getPointerOperand());
  return llvm::isa<llvm::GlobalVariable>(object) && object->getName().starts_with(kLayoutName)
             ? load->getPointerOperand()
             : nullptr;
}

// Returns whether there was a loop to mark.
bool mark_walks(llvm::Function& item, const llvm::TargetLibraryInfoImpl& functions) {
  llvm::DominatorTree dominators(item);
  llvm::LoopInfo loops(dominators);
  llvm::TargetLibraryInfo library(functions);
  llvm::AssumptionCache assumptions(item);
  llvm::ScalarEvolution evolution(item, library, assumptions, dominators, loops);
  bool marked = false;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const auto steps_through_layout = [&](const llvm::Instruction& instruction) {
      const llvm::Value* address = layout_address(instruction);
      return address != nullptr &&
             llvm::SCEVExprContains(
                 evolution.getSCEV(const_cast<llvm::Value*>(address)), [&](const llvm::SCEV* term) {
                   const auto* steps = llvm::dyn_cast<llvm::SCEVAddRecExpr>(term);
                   return steps != nullptr && steps->getLoop() == loop;
                 });
    };
    const unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
    if (trips == 0 || trips > kMostTrips ||
        llvm::none_of(loop->blocks(), [&](const llvm::BasicBlock* block) {
          return llvm::any_of(*block, steps_through_layout);
        })) {
      continue;
    }
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", trips);
    marked = true;
  }
  return marked;
}

}  // namespace

void fold_layout(llvm::Argument& base, const Assumptions& assumed) {
  if (assumed.layout.empty()) return;
  llvm::Function& item = *base.getParent();
  llvm::Constant* words = llvm::ConstantDataArray::get(item.getContext(), assumed.layout);
  const llvm::Triple& triple = item.getParent()->getTargetTriple();
  auto* table = new llvm::GlobalVariable(*item.getParent(), words->getType(), true,
                                         llvm::GlobalValue::InternalLinkage, words, kLayoutName,
                                         nullptr, llvm::GlobalValue::NotThreadLocal,
                                         triple.isX86() || triple.isWasm() ? 0 : 1);
  table->setAlignment(llvm::Align::Of<device_abi::FieldLevel>());
  llvm::Argument* layout = item.getArg(base.getArgNo() + 2);
  layout->replaceAllUsesWith(llvm::ConstantExpr::getPointerCast(table, layout->getType()));

  const auto depth =
      assumed.layout[offsetof(device_abi::FieldLayout, depth) / sizeof(std::uint32_t)];
  item.addDereferenceableParamAttr(base.getArgNo() + 1,
                                   (depth + 1) * sizeof(device_abi::PoolPlaces));
  item.addParamAttr(base.getArgNo() + 1,
                    llvm::Attribute::getWithAlignment(item.getContext(),
                                                      llvm::Align::Of<device_abi::PoolPlaces>()));
}

void unroll_walks(llvm::Function& item, Optimizer& optimizer,
                  const llvm::TargetLibraryInfoImpl& library) {
  for (int round = 0;
       round < kMostFoldingRounds && llvm::any_of(llvm::instructions(item), layout_address);
       ++round) {
    optimizer.run(item, "instsimplify,simplifycfg,loop(loop-rotate),instsimplify,loop-simplify");
    if (!mark_walks(item, library) && round != 0) return;
    optimizer.run(item, "loop(loop-unroll-full),instsimplify,simplifycfg,sroa,early-cse");
  }
}

}  // namespace kiln::compiler

#include "compiler/gpu/loops.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <bit>

#include "compiler/gpu/control_flow.hpp"

namespace kiln::compiler {
namespace {

constexpr unsigned kMostCopies = 16;
constexpr unsigned kMostInstructions = 800;

class Loops {
 public:
  Loops(llvm::Function& item, const llvm::TargetLibraryInfoImpl& library)
      : dominators_(item),
        loops_(dominators_),
        library_(library),
        assumptions_(item),
        evolution_(item, library_, assumptions_, dominators_, loops_) {}

  auto all() const { return loops_.getLoopsInPreorder(); }

  /// Whether it ends, if it does not fail, after a count that is known on entry.
  bool is_counted(const llvm::Loop& loop) {
    llvm::SmallVector<llvm::Loop::Edge> exits;
    loop.getExitEdges(exits);
    return llvm::all_of(exits, [&](const llvm::Loop::Edge& exit) {
      return only_fails(exit.second) ||
             !llvm::isa<llvm::SCEVCouldNotCompute>(evolution_.getExitCount(&loop, exit.first));
    });
  }

 private:
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::TargetLibraryInfo library_;
  llvm::AssumptionCache assumptions_;
  llvm::ScalarEvolution evolution_;
};

bool only_loads(const llvm::Loop& loop) {
  bool loads = false;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      if (instruction.mayWriteToMemory()) return false;
      loads = loads || llvm::isa<llvm::LoadInst>(instruction);
    }
  }
  return loads;
}

}  // namespace

void overlap_iterations(llvm::Function& item, const llvm::TargetLibraryInfoImpl& library) {
  Loops loops(item, library);
  for (llvm::Loop* loop : loops.all()) {
    if (loop->getNumBlocks() != 1 || !only_loads(*loop) || !loops.is_counted(*loop) ||
        llvm::hasUnrollTransformation(loop) != llvm::TM_Unspecified) {
      continue;
    }
    const unsigned copies = std::min<unsigned>(
        kMostCopies, std::bit_floor(kMostInstructions / loop->getHeader()->size()));
    if (copies > 1) llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", copies);
  }
}

bool has_uneven_loops(llvm::Function& item, const llvm::TargetLibraryInfoImpl& library) {
  Loops loops(item, library);
  return !llvm::all_of(loops.all(),
                       [&](const llvm::Loop* loop) { return loops.is_counted(*loop); });
}

}  // namespace kiln::compiler

#include "compiler/cpu/near_accesses.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include <optional>

#include "compiler/item.hpp"
#include "compiler/passes/field_marks.hpp"
#include "image/field_words.hpp"

namespace kiln::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

// Whether all cells of a box have one answer to the mark's query.
bool is_shared_answer(const llvm::CallInst& mark, const FieldWords& field) {
  const auto* query = llvm::dyn_cast<llvm::ConstantInt>(mark.getArgOperand(mark::kQuery));
  if (query == nullptr || field.has_lists()) return false;
  return query->equalsInt(static_cast<int>(device_abi::CellQuery::inside)) ||
         (query->equalsInt(static_cast<int>(device_abi::CellQuery::active)) &&
          field.leaf().kind == LevelKind::dense);
}

class AccessFinder {
 public:
  AccessFinder(llvm::Function& item, const Signature& signature, const Variant& variant,
               const CpuTools& tools)
      : item_(item),
        box_(variant.box),
        dominators_(item),
        loops_(dominators_),
        library_(tools.library),
        assumptions_(item),
        evolution_(item, library_, assumptions_, dominators_, loops_) {
    unsigned position = signature.index_rank;
    const ArgumentLayout layout = lay_out_arguments(signature);
    for (const auto [slot, assumed] : llvm::zip(layout.slots, variant.slots)) {
      if (assumed.tiled) fields_[item.getArg(position)] = {position, &assumed};
      position += parameter_count(slot);
    }
  }

  std::optional<NearAccess> find(Instruction& instruction) {
    if (!is_cell_mark(instruction) && !is_answer_mark(instruction)) return std::nullopt;
    auto& call = llvm::cast<llvm::CallInst>(instruction);
    NearAccess access{&call, fields_.lookup(call.getArgOperand(mark::kBase))};
    if (access.first.field == nullptr ||
        (is_answer_mark(call) && !is_shared_answer(call, FieldWords(access.first.field->layout)))) {
      return std::nullopt;
    }
    for (int axis = 0; axis < box_.rank(); ++axis) {
      const std::optional<std::int64_t> offset = offset_along(call, axis);
      if (!offset) return std::nullopt;
      access.first.steps[axis] = llvm::divideFloorSigned(*offset, box_[axis]);
      access.rest[axis] = *offset - (access.first.steps[axis] * box_[axis]);
    }
    return access;
  }

 private:
  std::optional<std::int64_t> offset_along(const llvm::CallInst& call, int axis) {
    Value* coordinate =
        call.getArgOperand(mark::kCoordinates + device_abi::kMaxRank - box_.rank() + axis);
    const llvm::SCEV* reached = evolution_.getSCEV(coordinate);
    const llvm::SCEV* own = evolution_.getSCEV(item_.getArg(axis));
    const llvm::SCEV* difference = evolution_.getMinusSCEV(reached, own);
    // A kernel that computes in int has a constant offset in 32 bits only. That is the true one
    // if the coordinate cannot be a multiple of 2^32 away.
    if (!llvm::isa<llvm::SCEVConstant>(difference) && is_near_int(coordinate, reached)) {
      llvm::Type* narrow = llvm::Type::getInt32Ty(item_.getContext());
      difference = evolution_.getMinusSCEV(evolution_.getTruncateExpr(reached, narrow),
                                           evolution_.getTruncateExpr(own, narrow));
    }
    const auto* offset = llvm::dyn_cast<llvm::SCEVConstant>(difference);
    if (offset == nullptr || !offset->getAPInt().isSignedIntN(32)) return std::nullopt;
    return offset->getAPInt().getSExtValue();
  }

  // Whether it is an int, or an int and a small step.
  bool is_near_int(const Value* value, const llvm::SCEV* evolution) {
    constexpr std::int64_t kMost = (std::int64_t{1} << 31) + (1 << 16);
    return llvm::ComputeMaxSignificantBits(value, item_.getDataLayout()) <= 32 ||
           (evolution_.getSignedRangeMin(evolution).sge(-kMost) &&
            evolution_.getSignedRangeMax(evolution).sle(kMost));
  }

  llvm::Function& item_;
  const Shape& box_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::TargetLibraryInfo library_;
  llvm::AssumptionCache assumptions_;
  llvm::ScalarEvolution evolution_;
  llvm::DenseMap<const Value*, NearCells::Neighbour> fields_;
};

}  // namespace

std::vector<NearAccess> find_near_accesses(llvm::Function& item, const Signature& signature,
                                           const Variant& variant, const CpuTools& tools) {
  AccessFinder finder(item, signature, variant, tools);
  std::vector<NearAccess> accesses;
  for (Instruction& instruction : llvm::instructions(item)) {
    if (const auto access = finder.find(instruction)) accesses.push_back(*access);
  }
  return accesses;
}

}  // namespace kiln::compiler

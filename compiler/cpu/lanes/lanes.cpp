#include "compiler/cpu/lanes/lanes.hpp"

#include <fmt/core.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>

#include "compiler/cpu/lanes/cost.hpp"
#include "compiler/cpu/lanes/hoist.hpp"
#include "compiler/cpu/lanes/masks.hpp"
#include "compiler/cpu/lanes/prepare.hpp"
#include "compiler/cpu/lanes/row_loop.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/optimizer.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler::lanes {
namespace {

// The estimate is rough, and a kernel must not get slower.
constexpr double kLeastSpeedup = 1.25;
constexpr std::uint64_t kMostLocalBytes = std::uint64_t{128} * 1024;
constexpr std::uint64_t kMostReducedNumbers = 64;
constexpr unsigned kMostRepeatedInstructions = 300;

Packs refusal(const std::string& reason) { return {.notes = {"no lanes: " + reason}}; }

class Vectoriser {
 public:
  Vectoriser(llvm::Function& item, const Signature& signature, const CpuTools& tools)
      : item_(item),
        along_(*item.getArg(signature.index_rank - 1)),
        row_items_(signature.has_group() ? signature.group[signature.index_rank - 1] : INT64_MAX),
        tools_(tools),
        layout_(lay_out_arguments(signature)),
        locals_(item),
        builder_(item.getContext()) {}

  Packs run(unsigned forced) {
    if (const std::optional<std::string> problem = find_reductions()) return refusal(*problem);
    llvm::Function* function = start_row_function(builder_, item_, builder_.getInt64Ty(), ".lanes");
    llvm::scope_exit discard([&] { function->eraseFromParent(); });
    const int hoisted = emit_hoisted_checks(*function);

    const Plan draft(item_, locals_, along_, tools_.level);
    unsigned lanes = forced != 0 ? forced : best_width(draft);
    while (forced == 0 && lanes > 4 &&
           (lanes > row_items_ || locals_.bytes() * lanes > kMostLocalBytes)) {
      lanes /= 2;
    }
    if (forced == 0 && lanes > row_items_) return refusal("its group's last extent is below 4");
    if (locals_.bytes() * lanes > kMostLocalBytes) {
      return refusal(fmt::format("{} copies of its local arrays would take over {} KiB of stack",
                                 lanes, kMostLocalBytes / 1024));
    }
    const Estimate expected = estimate(draft, lanes, false);
    if (forced == 0 && expected.speedup < kLeastSpeedup) {
      return refusal(fmt::format("{} would run at about {:.1f}x the speed, because of {}", lanes,
                                 expected.speedup, expected.burden));
    }
    const PackChoice choice = choose_packs(draft, lanes, expected);
    const unsigned mask_bits = usual_bits(draft);

    locals_.spread(lanes);
    const Plan plan(item_, locals_, along_, tools_.level);
    emit_row_loop(builder_, plan, choice, reductions_);
    finish(*function, plan, lanes, mask_bits);
    discard.release();
    Packs packs{function, static_cast<int>(lanes), static_cast<int>(choice.fewest)};
    packs.notes.push_back(
        fmt::format("{} lanes{}: about {:.1f}x the speed of one, and mostly busy with {}", lanes,
                    forced != 0 ? ", as asked" : "", expected.speedup, expected.burden));
    if (hoisted != 0) packs.notes.push_back(fmt::format("checks made once a row: {}", hoisted));
    return packs;
  }

 private:
  std::optional<std::string> find_reductions() {
    unsigned position = along_.getArgNo() + 1;
    std::uint64_t numbers = 0;
    for (const Slot& slot : layout_.slots) {
      llvm::Argument* parameter = item_.getArg(position);
      position += parameter_count(slot);
      if (!slot.is_reduction()) continue;
      reductions_.push_back({&slot, parameter});
      numbers += slot.element.size() / slot.element.scalar.size;
      if (!locals_.add_accumulator(*parameter, slot.element.size(), slot.element.scalar.size)) {
        return fmt::format("it chooses at run time whether '{}' is the reduction to use",
                           slot.path);
      }
    }
    if (numbers <= kMostReducedNumbers) return std::nullopt;
    return fmt::format("its reductions hold over {} numbers", kMostReducedNumbers);
  }

  // A row that fails one is left to the caller, which finds the item and reports it.
  int emit_hoisted_checks(llvm::Function& function) {
    const std::vector<llvm::Value*> arguments(
        llvm::pointer_iterator(function.arg_begin() + kRowParameters),
        llvm::pointer_iterator(function.arg_end()));
    llvm::Value* count = builder_.CreateSub(function.getArg(1), arguments[along_.getArgNo()]);
    const Flow flow(item_);
    const Hoisted hoisted = hoist_checks(flow, Shapes(flow, locals_, along_), builder_, arguments,
                                         builder_.CreateSub(count, builder_.getInt64(1)));
    auto* safe = llvm::BasicBlock::Create(item_.getContext(), "", &function);
    auto* unsafe = llvm::BasicBlock::Create(item_.getContext(), "", &function);
    builder_.CreateCondBr(hoisted.pass, safe, unsafe);
    llvm::IRBuilder<>(unsafe).CreateRet(builder_.getInt64(0));
    builder_.SetInsertPoint(safe);
    tools_.optimizer.run(item_, "dce");
    return hoisted.count;
  }

  // The end of a row gets a pack of its own if a mask costs the items little.
  // With mask registers it is also worth compiling a short item a second time for that pack.
  static PackChoice choose_packs(const Plan& plan, unsigned lanes, const Estimate& full) {
    const double speedup = estimate(plan, lanes, true).speedup;
    const auto fewest =
        static_cast<unsigned>(std::min<double>(lanes, 1 + std::floor(lanes / speedup)));
    if (speedup >= 0.9 * full.speedup) return {lanes, fewest};
    if (plan.has_mask_registers() && fewest < lanes &&
        plan.item.getInstructionCount() <= kMostRepeatedInstructions) {
      return {.lanes = lanes, .fewest = fewest, .masks_only_the_end = true};
    }
    return {lanes, lanes};
  }

  // LLVM's whole pipeline would take longer, and would undo choices made here.
  void finish(llvm::Function& function, const Plan& plan, unsigned lanes, unsigned mask_bits) {
    std::string problems;
    llvm::raw_string_ostream stream(problems);
    if (llvm::verifyFunction(function, &stream)) {
      fail(ErrorCode::internal, "the IR is not valid after vectorising: {}", problems);
    }
    for (const llvm::Argument& parameter : item_.args()) {
      function.addParamAttrs(
          kRowParameters + parameter.getArgNo(),
          llvm::AttrBuilder(item_.getContext(),
                            item_.getAttributes().getParamAttrs(parameter.getArgNo())));
    }
    for (llvm::Argument& parameter : function.args()) parameter.addAttr(llvm::Attribute::NoUndef);
    tools_.optimizer.run(function,
                         "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,sroa,"
                         "jump-threading,loop-mssa(licm<allowspeculation>),early-cse<memssa>,"
                         "instcombine<no-verify-fixpoint>,simplifycfg,adce");
    if (!plan.has_mask_registers()) widen_masks(function, lanes, mask_bits, plan.register_bits());
    function.addFnAttr(llvm::Attribute::NoInline);
    function.addFnAttr(kFinishedAttribute);
  }

  llvm::Function& item_;
  llvm::Argument& along_;
  std::int64_t row_items_;  // At the most.
  const CpuTools& tools_;
  ArgumentLayout layout_;
  Locals locals_;
  llvm::IRBuilder<> builder_;
  std::vector<Reduction> reductions_;
};

}  // namespace

Packs vectorise(llvm::Function& item, const Signature& signature, int lanes,
                const CpuTools& tools) {
  llvm::ValueToValueMapTy copies;
  llvm::Function* copy = llvm::CloneFunction(&item, copies);
  const llvm::scope_exit discard([&] { copy->eraseFromParent(); });
  const std::optional<std::string> obstacle =
      prepare(*copy, *copy->getArg(signature.index_rank - 1), tools);
  if (obstacle) return refusal(*obstacle);
  Packs packs = Vectoriser(*copy, signature, tools).run(lanes);
  if (packs.function != nullptr) packs.function->setName("kiln." + signature.name + ".lanes");
  return packs;
}

}  // namespace kiln::compiler::lanes

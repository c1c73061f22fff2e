#include "compiler/gpu/groups.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/item.hpp"
#include "compiler/passes/control_flow.hpp"
#include "compiler/passes/flatten.hpp"
#include "compiler/passes/reports.hpp"

namespace kiln::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

constexpr unsigned kChoiceWord = 2;
constexpr std::uint64_t kWordsBytes = 3 * sizeof(std::uint32_t);

bool is_failure(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == kFailFunction;
}

}  // namespace

GroupRunner::GroupRunner(llvm::IRBuilder<>& builder, const GpuShim& shim,
                         const Signature& signature, const Pieces& cut, bool repeats)
    : builder_(builder),
      shim_(shim),
      signature_(signature),
      cut_(cut),
      repeats_(repeats),
      combiner_(builder, shim, memory_, signature.group.count()),
      thread_(shim.place(builder, Place::thread, 0)) {
  llvm::Function& kernel = *builder.GetInsertBlock()->getParent();
  for (const std::uint64_t bytes : signature.shared_bytes) {
    shared_arrays_.push_back(
        builder.CreateAddrSpaceCast(memory_.add(kernel, bytes), builder.getPtrTy()));
  }
  llvm::IRBuilder<> at_entry(&kernel.getEntryBlock().front());
  for (const KeptVariable& variable : cut.variables) {
    llvm::AllocaInst* own = at_entry.CreateAlloca(variable.type);
    own->setAlignment(variable.alignment);
    variables_.push_back(own);
  }
  if (cut.pieces.size() == 1 && !repeats) return;

  words_ = memory_.add(kernel, kWordsBytes);
  turn_ = add_local(builder, builder.getInt32Ty());
  Value* zero = builder.getInt32(0);
  builder.CreateStore(zero, turn_);
  emit_if(builder, builder.CreateIsNull(thread_), [&] {
    for (const unsigned flag : {0, 1}) builder.CreateStore(zero, word(builder.getInt32(flag)));
  });
  shim.barrier(builder);
}

void GroupRunner::run(const GroupPlace& place, llvm::ArrayRef<Value*> arguments, Value* runs,
                      BasicBlock* stop) {
  header_ = arguments.front();
  stop_ = stop;
  Value* last = builder_.getInt32(signature_.group.count() - 1);  // It gives LLVM the range.
  arguments_ =
      places_in_group(builder_, signature_.group,
                      builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, thread_, last));
  for (const auto [local, first] : llvm::zip(arguments_, place.first)) {
    index_.push_back(builder_.CreateNSWAdd(first, local));
  }
  llvm::append_range(arguments_, arguments.drop_front());
  for (const auto& part : {place.first, place.id, place.end, shared_arrays_}) {
    llvm::append_range(arguments_, part);
  }

  std::vector<BasicBlock*> starts;
  while (starts.size() < cut_.pieces.size()) starts.push_back(add_block(builder_, "piece"));
  for (const auto& [number, piece] : llvm::enumerate(cut_.pieces)) {
    if (number != 0) builder_.SetInsertPoint(starts[number]);
    leave_piece(piece, run_piece(piece, number == 0 ? runs : nullptr), starts);
  }
  builder_.SetInsertPoint(starts[kItemEnd]);
}

// Returns whether it can raise the flag. `runs` may be null.
bool GroupRunner::run_piece(const Piece& piece, Value* runs) {
  BasicBlock* after = add_block(builder_, "met");
  if (runs != nullptr) {
    BasicBlock* start = add_block(builder_, "runs");
    BasicBlock* idle = add_block(builder_, "idle");
    builder_.CreateCondBr(runs, start, idle);
    builder_.SetInsertPoint(idle);
    if (words_ != nullptr) builder_.CreateStore(builder_.getInt32(1), failure_flag());
    builder_.CreateBr(after);
    builder_.SetInsertPoint(start);
  }
  std::vector<Value*> arguments = arguments_;
  pass_variables(builder_, cut_, piece, variables_, arguments);
  llvm::CallInst* call = builder_.CreateCall(piece.function, arguments);
  builder_.CreateBr(after);
  inline_call(*call);
  lower_failures(after);
  return runs != nullptr || llvm::any_of(llvm::instructions(piece.function), is_failure);
}

// Failed items go on at `after`, where it leaves the builder.
void GroupRunner::lower_failures(BasicBlock* after) {
  BasicBlock* failed = add_block(builder_, "failed");
  builder_.SetInsertPoint(failed);
  if (words_ != nullptr) builder_.CreateStore(builder_.getInt32(1), failure_flag());
  builder_.CreateBr(after);
  lower_reports(*after->getParent(), {.arguments = header_,
                                      .index = index_,
                                      .failed = failed,
                                      .scope = shim_.device_scope(builder_.getContext()),
                                      .address_space = kGlobalSpace});
  builder_.SetInsertPoint(after);
}

void GroupRunner::leave_piece(const Piece& piece, bool may_fail,
                              llvm::ArrayRef<BasicBlock*> starts) {
  if (!piece.choice) {
    const unsigned next = piece.exits.empty() ? kItemEnd : piece.exits.front();
    if (next != kItemEnd || repeats_) {
      const std::optional<Combining>& how = cut_.pieces[next].combining;
      how ? combine(*how) : shim_.barrier(builder_);
      if (may_fail) stop_if_flagged();
    }
    builder_.CreateBr(starts[next]);
    return;
  }

  Value* choice =
      builder_.CreateFreeze(builder_.CreateLoad(builder_.getInt32Ty(), variables_[*piece.choice]));
  const bool may_differ = cut_.variables[*piece.choice].kept != Kept::uniform;
  if (may_differ) check_agreement(piece, choice);
  shim_.barrier(builder_);
  if (may_fail || may_differ) stop_if_flagged();
  std::vector<BasicBlock*> targets = starts;
  for (const unsigned next : piece.exits) {
    const std::optional<Combining>& how = cut_.pieces[next].combining;
    if (!how) continue;
    const llvm::IRBuilder<>::InsertPointGuard back(builder_);
    builder_.SetInsertPoint(targets[next] = add_block(builder_, "combine"));
    combine(*how);
    builder_.CreateBr(starts[next]);
  }
  branch_to_exit(builder_, piece, choice, targets);
}

// A failed item made no choice, but the result buffer is claimed by then.
void GroupRunner::check_agreement(const Piece& piece, Value* choice) {
  Value* address = word(builder_.getInt32(kChoiceWord));
  emit_if(builder_, builder_.CreateIsNull(thread_), [&] { builder_.CreateStore(choice, address); });
  shim_.barrier(builder_);
  Value* first = builder_.CreateLoad(builder_.getInt32Ty(), address);
  BasicBlock* differs = add_block(builder_, "differs");
  BasicBlock* after = add_block(builder_, "compared");
  builder_.CreateCondBr(builder_.CreateICmpNE(choice, first), differs, after);
  builder_.SetInsertPoint(differs);
  fail_at_barrier(builder_, cut_, piece, choice, first);
  lower_failures(after);
}

void GroupRunner::combine(const Combining& how) {
  Value* own = builder_.CreateFreeze(
      builder_.CreateLoad(cut_.variables[how.numbers].type, variables_[how.numbers]));
  const GroupCombiner::Results results = combiner_.combine(how.reduction, own, how.scans);
  builder_.CreateStore(results.before, variables_[how.numbers]);
  builder_.CreateStore(results.total, variables_[how.total]);
}

Value* GroupRunner::word(Value* number) {
  return builder_.CreateInBoundsGEP(builder_.getInt32Ty(), words_, number);
}

Value* GroupRunner::failure_flag() {
  return word(builder_.CreateLoad(builder_.getInt32Ty(), turn_));
}

void GroupRunner::stop_if_flagged() {
  Value* turn = builder_.CreateLoad(builder_.getInt32Ty(), turn_);
  builder_.CreateStore(builder_.CreateXor(turn, 1), turn_);
  BasicBlock* passed = add_block(builder_, "passed");
  builder_.CreateCondBr(
      builder_.CreateIsNull(builder_.CreateLoad(builder_.getInt32Ty(), word(turn))), passed, stop_);
  builder_.SetInsertPoint(passed);
}

}  // namespace kiln::compiler

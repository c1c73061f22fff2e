#include "compiler/passes/reports.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <kiln/kernel/abi.hpp>

#include "compiler/item.hpp"
#include "compiler/passes/arguments.hpp"
#include "image/argument_layout.hpp"

namespace kiln::compiler {
namespace {

using device_abi::ResultBuffer;
using llvm::AtomicOrdering;
using llvm::Value;

std::vector<llvm::CallInst*> calls_of(llvm::Function& function, llvm::StringRef callee) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->getCalledOperand()->getName() == callee) calls.push_back(call);
  }
  return calls;
}

void store_words(llvm::IRBuilder<>& builder, Value* to, llvm::ArrayRef<Value*> words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    builder.CreateStore(words[i], at_offset(builder, to, i * kWord));
  }
}

Value* unique_site(llvm::IRBuilder<>& builder, const ArgumentBlock& block, Value* site) {
  return builder.CreateAdd(block.word(offsetof(device_abi::LaunchHeader, site_base)),
                           builder.CreateZExt(site, builder.getInt64Ty()));
}

void lower_print(llvm::CallInst& call, const ReportContext& context) {
  llvm::IRBuilder<> builder(&call);
  const ArgumentBlock block(builder, context.arguments, context.address_space);
  std::vector<Value*> words(call.arg_begin(), call.arg_end());
  words[0] = unique_site(builder, block, words[0]);
  Value* results = block.results();
  Value* size = builder.getInt64(words.size());
  Value* start = builder.CreateAtomicRMW(
      llvm::AtomicRMWInst::Add,
      at_offset(builder, results, offsetof(device_abi::ResultStatus, print_words)), size,
      llvm::Align(kWord), AtomicOrdering::Monotonic, context.scope);
  Value* capacity = builder.CreateLoad(
      builder.getInt64Ty(), at_offset(builder, results, offsetof(ResultBuffer, print_capacity)));

  builder.SetInsertPoint(
      llvm::SplitBlockAndInsertIfThen(builder.CreateIsNull(start), &call, false));
  raise_alarm(builder, results, context.address_space,
              offsetof(device_abi::ResultStatus, print_words));

  builder.SetInsertPoint(&call);
  builder.SetInsertPoint(
      llvm::SplitBlockAndInsertIfThen(builder.CreateICmpULT(start, capacity), &call, false));
  Value* to = builder.CreateInBoundsGEP(builder.getInt64Ty(),
                                        at_offset(builder, results, sizeof(ResultBuffer)), start);
  builder.CreateStore(builder.getInt64(device_abi::kEndOfPrints), to);
  Value* fits = builder.CreateICmpULE(builder.CreateAdd(start, size), capacity);
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(fits, builder.GetInsertPoint(), false));
  store_words(builder, to, words);
  call.eraseFromParent();
}

// Makes the blocks that claim and write the record. Returns the first, with a phi for the site and
// one for each word: sites share them, so a check costs its kernel only a branch.
llvm::BasicBlock* add_failure_record(llvm::Function& wrapper, const ReportContext& context,
                                     unsigned words) {
  auto* claim = llvm::BasicBlock::Create(wrapper.getContext(), "claim", &wrapper);
  auto* record = llvm::BasicBlock::Create(wrapper.getContext(), "record", &wrapper);
  llvm::IRBuilder<> builder(claim);
  Value* site = builder.CreatePHI(builder.getInt32Ty(), 0);
  std::vector<Value*> values;
  while (values.size() < words) values.push_back(builder.CreatePHI(builder.getInt64Ty(), 0));
  const ArgumentBlock block(builder, context.arguments, context.address_space);
  Value* results = block.results();
  // Relaxed is enough: the host reads the record only after the whole launch has ended.
  Value* claimed = builder.CreateAtomicCmpXchg(results, builder.getInt32(0), builder.getInt32(1),
                                               llvm::Align(4), AtomicOrdering::Monotonic,
                                               AtomicOrdering::Monotonic, context.scope);
  builder.CreateCondBr(builder.CreateExtractValue(claimed, 1), record, context.failed);

  builder.SetInsertPoint(record);
  const auto member = [&](std::size_t offset) { return at_offset(builder, results, offset); };
  builder.CreateStore(block.word(offsetof(device_abi::LaunchHeader, ticket)),
                      member(offsetof(ResultBuffer, ticket)));
  builder.CreateStore(unique_site(builder, block, site), member(offsetof(ResultBuffer, site)));
  store_words(builder, member(offsetof(ResultBuffer, item)), context.index);
  store_words(builder, member(offsetof(ResultBuffer, words)), values);
  builder.SetInsertPoint(builder.CreateBr(context.failed));
  raise_alarm(builder, results, context.address_space, offsetof(device_abi::ResultStatus, failed));
  return claim;
}

// The branch weights that a call which never returns implies, and that would go with it.
void mark_unlikely(llvm::BasicBlock& block) {
  for (llvm::BasicBlock* before : llvm::predecessors(&block)) {
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(before->getTerminator());
    if (branch == nullptr || !branch->isConditional()) continue;
    llvm::MDBuilder weights(block.getContext());
    branch->setMetadata(llvm::LLVMContext::MD_prof, branch->getSuccessor(0) == &block
                                                        ? weights.createUnlikelyBranchWeights()
                                                        : weights.createLikelyBranchWeights());
  }
}

void lower_failures(llvm::Function& wrapper, const ReportContext& context) {
  // Each call ends its block, since tidying put `unreachable` right after it.
  const std::vector<llvm::CallInst*> calls = calls_of(wrapper, kFailFunction);
  if (calls.empty()) return;
  unsigned words = 0;
  for (const llvm::CallInst* call : calls) words = std::max(words, call->arg_size() - 1);
  llvm::BasicBlock* claim = add_failure_record(wrapper, context, words);
  for (llvm::CallInst* call : calls) {
    llvm::BasicBlock* from = call->getParent();
    unsigned position = 0;
    for (llvm::PHINode& phi : claim->phis()) {
      phi.addIncoming(position < call->arg_size() ? call->getArgOperand(position)
                                                  : llvm::Constant::getNullValue(phi.getType()),
                      from);
      ++position;
    }
    mark_unlikely(*from);
    llvm::ReplaceInstWithInst(from->getTerminator(), llvm::BranchInst::Create(claim));
    call->eraseFromParent();
  }
}

}  // namespace

void lower_reports(llvm::Function& wrapper, const ReportContext& context) {
  for (llvm::CallInst* call : calls_of(wrapper, kPrintFunction)) lower_print(*call, context);
  lower_failures(wrapper, context);
}

void raise_alarm(llvm::IRBuilder<>& builder, Value* results, unsigned address_space,
                 std::size_t member) {
  llvm::Instruction* next = &*builder.GetInsertPoint();
  const ArgumentBlock buffer(builder, results);
  Value* has_alarm = builder.CreateIsNotNull(buffer.word(offsetof(ResultBuffer, alarm)));
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(has_alarm, next, false));
  Value* alarm = builder.CreateLoad(builder.getPtrTy(address_space),
                                    at_offset(builder, results, offsetof(ResultBuffer, alarm)));
  builder.CreateStore(builder.getInt32(1), at_offset(builder, alarm, member));
  builder.SetInsertPoint(next);
}

Value* has_failed(llvm::IRBuilder<>& builder, Value* results, llvm::SyncScope::ID scope) {
  llvm::LoadInst* failed = builder.CreateAlignedLoad(builder.getInt32Ty(), results, llvm::Align(4));
  failed->setAtomic(AtomicOrdering::Monotonic, scope);
  return builder.CreateIsNotNull(failed);
}

}  // namespace kiln::compiler

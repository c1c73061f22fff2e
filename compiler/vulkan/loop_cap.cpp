// Debian 12's lavapipe gives all loops of a subgroup one budget, and once that is spent, runs each
// loop's body once. So a last loop that fails to run twice shows that earlier ones may be cut
// short.
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <spirv/unified1/spirv.hpp>

#include "compiler/gpu/shim.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/control_flow.hpp"
#include "compiler/passes/reports.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using device_abi::LaunchHeader;
using device_abi::ResultBuffer;
using llvm::Value;

bool is_wrappers(const llvm::Loop* loop) {
  return llvm::findOptionMDForLoop(loop, kWrapperLoopMark) != nullptr;
}

Value* header_member(llvm::IRBuilder<>& builder, std::size_t offset, llvm::Type* type) {
  return emit_double_word(builder, (offsetof(device_abi::GpuLaunch, header) + offset) / 4, type);
}

Value* budget_is_spent(llvm::IRBuilder<>& builder) {
  // Two, in a way that no driver's compiler can know.
  Value* groups =
      emit(builder, Operation::builtin_x, spv::BuiltInNumWorkgroups, builder.getInt32Ty());
  Value* turns =
      builder.CreateSelect(builder.CreateIsNull(groups), builder.getInt32(3), builder.getInt32(2));
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* loop = add_block(builder, "probe");
  llvm::BasicBlock* after = add_block(builder, "probed");
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* count = builder.CreatePHI(builder.getInt32Ty(), 2);
  Value* made = builder.CreateAdd(count, builder.getInt32(1));
  count->addIncoming(builder.getInt32(0), before);
  count->addIncoming(made, loop);
  builder.CreateCondBr(builder.CreateICmpULT(made, turns), loop, after);
  builder.SetInsertPoint(after);
  return builder.CreateICmpNE(made, turns);
}

// All returns become branches to the one that this gives.
llvm::ReturnInst* single_return(llvm::Function& kernel) {
  auto* exit = llvm::BasicBlock::Create(kernel.getContext(), "exit", &kernel);
  for (llvm::Instruction* end : find_all<llvm::ReturnInst, llvm::UnreachableInst>(kernel)) {
    llvm::IRBuilder<>(end).CreateBr(exit);
    end->eraseFromParent();
  }
  return llvm::IRBuilder<>(exit).CreateRetVoid();
}

bool has_cycle(const llvm::Function& kernel) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(kernel, back_edges);
  return !back_edges.empty();
}

}  // namespace

bool items_have_loops(llvm::Function& kernel) {
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  return llvm::any_of(loops.getLoopsInPreorder(), [](const llvm::Loop* loop) {
    return !is_wrappers(loop) && !loop->isOutermost();
  });
}

void guard_against_loop_cap(llvm::Function& kernel, Features& features, std::uint64_t site) {
  if (!has_cycle(kernel) || features.take(device_abi::kVulkanLongLoops)) return;
  llvm::IRBuilder<> builder(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* results =
      header_member(builder, offsetof(LaunchHeader, results), builder.getPtrTy(kGlobalSpace));
  // The record of an earlier launch must stay.
  Value* runs = builder.CreateIsNull(builder.CreateLoad(builder.getInt32Ty(), results));
  // So must the buffer of launches that always run, which has no alarm.
  Value* alarm = at_offset(builder, results, offsetof(ResultBuffer, alarm));
  runs = builder.CreateAnd(
      runs, builder.CreateIsNotNull(builder.CreateLoad(builder.getInt64Ty(), alarm)));

  emit_before(builder, *single_return(kernel), [&] {
    emit_if(builder, builder.CreateAnd(budget_is_spent(builder), runs), [&] {
      // This overwrites a failure of the same launch, which a cut loop may have caused.
      const auto word = [&](std::size_t offset) {
        return header_member(builder, offset, builder.getInt64Ty());
      };
      builder.CreateStore(builder.getInt32(1), results);
      builder.CreateStore(word(offsetof(LaunchHeader, ticket)),
                          at_offset(builder, results, offsetof(ResultBuffer, ticket)));
      builder.CreateStore(
          builder.CreateAdd(word(offsetof(LaunchHeader, site_base)), builder.getInt64(site)),
          at_offset(builder, results, offsetof(ResultBuffer, site)));
      llvm::BasicBlock* raised = add_block(builder, "raised");
      builder.SetInsertPoint(builder.CreateBr(raised));
      raise_alarm(builder, results, kGlobalSpace, offsetof(device_abi::ResultStatus, failed));
      builder.SetInsertPoint(raised);
    });
  });
}

}  // namespace kiln::compiler::vulkan

#include "compiler/cpu/row.hpp"

#include <llvm/IR/Module.h>

#include "compiler/cpu/groups.hpp"
#include "compiler/cpu/lanes/lanes.hpp"
#include "compiler/cpu/near_cells.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/flatten.hpp"
#include "compiler/passes/reports.hpp"

namespace kiln::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

lanes::Packs choose_packs(llvm::Function& item, const Signature& signature, int lanes,
                          const CpuTools& tools) {
  if (signature.index_rank == 0) return {};
  if (tools.options.debug) return {.notes = {"no lanes: this is a debug build"}};
  if (lanes == 1) return {.notes = {"no lanes: one item at a time was asked for"}};
  return lanes::vectorise(item, signature, lanes, tools);
}

// Keeps LLVM from vectorising a loop and, if it is `brief`, from unrolling it.
void keep_scalar(llvm::Instruction& latch, bool brief) {
  llvm::LLVMContext& context = latch.getContext();
  llvm::Metadata* one = llvm::ConstantAsMetadata::get(llvm::IRBuilder<>(context).getInt32(1));
  std::vector<llvm::Metadata*> hints{
      nullptr,
      llvm::MDNode::get(context, {llvm::MDString::get(context, "llvm.loop.isvectorized"), one})};
  if (brief) {
    hints.push_back(
        llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.disable_nonforced")));
  }
  llvm::MDNode* loop = llvm::MDNode::getDistinct(context, hints);
  loop->replaceOperandWith(0, loop);
  latch.setMetadata(llvm::LLVMContext::MD_loop, loop);
}

// Returns the first item that the packs left.
Value* emit_packs(llvm::IRBuilder<>& builder, const lanes::Packs& packs, Value* begin,
                  BasicBlock* failed, BasicBlock* done) {
  llvm::Function& row = *builder.GetInsertBlock()->getParent();
  const auto block = [&] { return BasicBlock::Create(row.getContext(), "", &row); };
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* run = block();
  BasicBlock* passed = block();
  BasicBlock* rest = block();
  Value* end = row.getArg(1);
  builder.CreateCondBr(
      builder.CreateICmpSGE(builder.CreateNSWSub(end, begin), builder.getInt64(packs.fewest)), run,
      rest);
  builder.SetInsertPoint(run);
  Value* ran = builder.CreateCall(packs.function,
                                  llvm::to_vector_of<Value*>(llvm::make_pointer_range(row.args())));
  builder.CreateCondBr(builder.CreateICmpEQ(ran, builder.getInt64(lanes::kPackFailed)), failed,
                       passed);
  builder.SetInsertPoint(passed);
  Value* next = builder.CreateNSWAdd(begin, ran);
  builder.CreateCondBr(builder.CreateICmpSLT(next, end), rest, done);
  builder.SetInsertPoint(rest);
  llvm::PHINode* first = builder.CreatePHI(builder.getInt64Ty(), 2);
  first->addIncoming(begin, before);
  first->addIncoming(next, passed);
  return first;
}

}  // namespace

llvm::Function* start_row_function(llvm::IRBuilderBase& builder, llvm::Function& item,
                                   llvm::Type* result, const char* suffix) {
  std::vector<llvm::Type*> types{builder.getPtrTy(), builder.getInt64Ty()};
  llvm::append_range(types, item.getFunctionType()->params());
  llvm::IRBuilder<> start(item.getContext());
  llvm::Function* function =
      start_function(start, *item.getParent(), llvm::FunctionType::get(result, types, false),
                     item.getName().str() + suffix);
  function->setLinkage(llvm::GlobalValue::InternalLinkage);
  builder.SetInsertPoint(start.GetInsertBlock());
  builder.SetCurrentDebugLocation(start.getCurrentDebugLocation());
  return function;
}

Row add_row(llvm::Function& item, const Signature& signature, int lanes, const CpuTools& tools) {
  lanes::Packs packs = choose_packs(item, signature, lanes, tools);
  llvm::IRBuilder<> builder(item.getContext());
  llvm::Function* row = start_row_function(builder, item, builder.getInt1Ty(), ".row");
  row->addFnAttr(llvm::Attribute::AlwaysInline);
  const auto exit_with = [&](bool failed) {
    BasicBlock* exit = BasicBlock::Create(item.getContext(), "", row);
    llvm::IRBuilder<>(exit).CreateRet(builder.getInt1(failed));
    return exit;
  };
  BasicBlock* done = exit_with(false);
  BasicBlock* failed = exit_with(true);
  std::vector<Value*> arguments(llvm::pointer_iterator(row->arg_begin() + kRowParameters),
                                llvm::pointer_iterator(row->arg_end()));
  const int rank = signature.index_rank;
  llvm::CallInst* call = nullptr;
  std::vector<Value*> index;
  if (rank == 0) {
    call = builder.CreateCall(&item, arguments);
    builder.CreateBr(done);
  } else {
    Value* first = arguments[rank - 1];
    if (packs.function != nullptr) first = emit_packs(builder, packs, first, failed, done);
    BasicBlock* before = builder.GetInsertBlock();
    BasicBlock* loop = BasicBlock::Create(item.getContext(), "item", row);
    builder.CreateBr(loop);
    builder.SetInsertPoint(loop);
    llvm::PHINode* along = builder.CreatePHI(builder.getInt64Ty(), 2);
    arguments[rank - 1] = along;
    index.assign(arguments.begin(), arguments.begin() + rank);
    make_index_whole(builder, item, *row, index);
    add_group_origin(builder, item, *row, index);
    call = builder.CreateCall(&item, arguments);
    Value* following = builder.CreateNSWAdd(along, builder.getInt64(1));
    along->addIncoming(first, before);
    along->addIncoming(following, loop);
    llvm::Instruction* latch =
        builder.CreateCondBr(builder.CreateICmpSLT(following, row->getArg(1)), loop, done);
    if (packs.function != nullptr || lanes == 1) keep_scalar(*latch, packs.function != nullptr);
  }
  inline_call(*call);
  lower_reports(*row, {.arguments = row->getArg(0), .index = index, .failed = failed});
  return {row, packs.lanes, std::move(packs.notes)};
}

}  // namespace kiln::compiler

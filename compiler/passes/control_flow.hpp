// Structured control flow for generated code. Each leaves the builder after what it made.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>

namespace kiln::compiler {

inline llvm::BasicBlock* add_block(llvm::IRBuilder<>& builder, const char* name) {
  return llvm::BasicBlock::Create(builder.getContext(), name,
                                  builder.GetInsertBlock()->getParent());
}

inline void emit_if(llvm::IRBuilder<>& builder, llvm::Value* condition,
                    llvm::function_ref<void()> body) {
  llvm::BasicBlock* then = add_block(builder, "then");
  llvm::BasicBlock* after = add_block(builder, "after");
  builder.CreateCondBr(condition, then, after);
  builder.SetInsertPoint(then);
  body();
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

/// Lets `body` add blocks in the middle of one, just before `instruction`.
inline void emit_before(llvm::IRBuilder<>& builder, llvm::Instruction& instruction,
                        llvm::function_ref<void()> body) {
  llvm::BasicBlock* before = instruction.getParent();
  llvm::BasicBlock* rest = before->splitBasicBlock(&instruction);
  before->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(before);
  body();
  builder.CreateBr(rest);
  builder.SetInsertPoint(&instruction);
}

/// All but `freely` are for a wrapper's own loops, and give them this mark.
enum class Unroll : std::uint8_t { never, fully, freely };
inline constexpr const char* kWrapperLoopMark = "kiln.wrapper";

/// Counts in unsigned numbers from `first` up to, but without, `end`. The count cannot wrap.
inline void emit_loop(llvm::IRBuilder<>& builder, llvm::Value* first, llvm::Value* end,
                      llvm::Value* step, Unroll unroll,
                      llvm::function_ref<void(llvm::Value*)> body) {
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* loop = add_block(builder, "loop");
  llvm::BasicBlock* after = add_block(builder, "after");
  builder.CreateCondBr(builder.CreateICmpULT(first, end), loop, after);
  builder.SetInsertPoint(loop);
  llvm::PHINode* count = builder.CreatePHI(first->getType(), 2);
  body(count);
  count->addIncoming(first, before);
  count->addIncoming(builder.CreateNUWAdd(count, step), builder.GetInsertBlock());
  llvm::BranchInst* again = builder.CreateCondBr(
      builder.CreateICmpULT(step, builder.CreateNUWSub(end, count)), loop, after);
  builder.SetInsertPoint(after);
  if (unroll == Unroll::freely) return;

  llvm::LLVMContext& context = builder.getContext();
  llvm::Metadata* hint = llvm::MDString::get(
      context, unroll == Unroll::fully ? "llvm.loop.unroll.full" : "llvm.loop.unroll.disable");
  llvm::Metadata* mark = llvm::MDString::get(context, kWrapperLoopMark);
  llvm::MDNode* id = llvm::MDNode::getDistinct(
      context, {nullptr, llvm::MDNode::get(context, hint), llvm::MDNode::get(context, mark)});
  id->replaceOperandWith(0, id);
  again->setMetadata(llvm::LLVMContext::MD_loop, id);
}

/// A variable of the builder's function, as a generic pointer.
inline llvm::Value* add_local(llvm::IRBuilder<>& builder, llvm::Type* type) {
  llvm::BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::IRBuilder<> at_entry(&entry, entry.begin());
  return at_entry.CreateAddrSpaceCast(at_entry.CreateAlloca(type), at_entry.getPtrTy());
}

}  // namespace kiln::compiler

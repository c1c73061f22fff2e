#include "compiler/cpu/row.hpp"

#include <llvm/IR/Module.h>

#include "compiler/item.hpp"
#include "compiler/passes/flatten.hpp"
#include "compiler/passes/reports.hpp"

namespace kiln::compiler {

Row add_row(llvm::Function& item, const Signature& signature, int /*lanes*/,
            const CpuTools& /*tools*/) {
  constexpr unsigned kOwnParameters = 2;
  llvm::IRBuilder<> builder(item.getContext());
  std::vector<llvm::Type*> types{builder.getPtrTy(), builder.getInt64Ty()};
  llvm::append_range(types, item.getFunctionType()->params());
  llvm::Function* row = start_function(builder, *item.getParent(),
                                       llvm::FunctionType::get(builder.getInt1Ty(), types, false),
                                       item.getName().str() + ".row");
  row->setLinkage(llvm::GlobalValue::InternalLinkage);
  row->addFnAttr(llvm::Attribute::AlwaysInline);
  const auto block = [&](const char* name) {
    return llvm::BasicBlock::Create(item.getContext(), name, row);
  };
  std::vector<llvm::Value*> arguments(llvm::pointer_iterator(row->arg_begin() + kOwnParameters),
                                      llvm::pointer_iterator(row->arg_end()));
  const int rank = signature.index_rank;
  llvm::CallInst* call = nullptr;
  if (rank == 0) {
    call = builder.CreateCall(&item, arguments);
  } else {
    llvm::BasicBlock* before = builder.GetInsertBlock();
    llvm::BasicBlock* loop = block("item");
    llvm::BasicBlock* after = block("after");
    builder.CreateBr(loop);
    builder.SetInsertPoint(loop);
    llvm::PHINode* along = builder.CreatePHI(builder.getInt64Ty(), 2);
    along->addIncoming(std::exchange(arguments[rank - 1], along), before);
    call = builder.CreateCall(&item, arguments);
    llvm::Value* following = builder.CreateNSWAdd(along, builder.getInt64(1));
    along->addIncoming(following, loop);
    builder.CreateCondBr(builder.CreateICmpSLT(following, row->getArg(1)), loop, after);
    builder.SetInsertPoint(after);
  }
  builder.CreateRet(builder.getFalse());
  const ReportContext reports{.arguments = row->getArg(0),
                              .index = {arguments.begin(), arguments.begin() + rank},
                              .failed = block("failed")};
  builder.SetInsertPoint(reports.failed);
  builder.CreateRet(builder.getTrue());
  inline_call(*call);
  lower_reports(*row, reports);
  return {row};
}

}  // namespace kiln::compiler

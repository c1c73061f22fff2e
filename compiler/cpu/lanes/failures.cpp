#include "compiler/cpu/lanes/failures.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/item.hpp"

namespace kiln::compiler::lanes {

using llvm::Value;

void Failures::emit_check(llvm::CallInst& check) {
  llvm::IRBuilder<>& builder = pack_.builder;
  Value* fails = check.getArgOperand(0);
  const Shape shape = pack_.plan.shapes(fails);
  const auto lowest = [&](Value* mask) {
    return builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz,
                                         builder.CreateZExt(pack_.bits(mask), builder.getInt32Ty()),
                                         builder.getFalse());
  };
  if (shape.uniform()) {
    fail_if(pack_.first(fails), check, [&] { return lowest(pack_.active); });
  } else if (shape.varying()) {
    Value* failed = pack_.active_where(pack_.vector(fails));
    fail_if(pack_.any(failed), check, [&] { return lowest(failed); });
  } else {
    const Run run = pack_.run(fails);
    pack_.usually(
        builder.CreateLogicalAnd(run.holds, builder.CreateNot(run.first)), [] {},
        [&] {
          pack_.for_active_lanes([&](Value* lane) {
            fail_if(pack_.in_lane(fails, lane), check, [&] { return lane; });
          });
        });
  }
}

void Failures::fail_if(Value* fails, llvm::CallInst& check, llvm::function_ref<Value*()> lane) {
  llvm::IRBuilder<>& builder = pack_.builder;
  Exit& exit = exits_.emplace_back(Exit{.block = pack_.new_block()});
  llvm::BasicBlock* passed = pack_.new_block();
  builder.CreateCondBr(fails, exit.block, passed,
                       llvm::MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(exit.block);
  exit.values.push_back(lane());
  for (Value* word : llvm::drop_begin(check.args())) {
    exit.values.push_back(pack_.in_lane(word, exit.values[0]));
  }
  builder.SetInsertPoint(passed);
}

llvm::PHINode* Failures::finish() {
  llvm::IRBuilder<>& builder = pack_.builder;
  if (exits_.empty()) return nullptr;
  llvm::BasicBlock* failed = pack_.new_block();
  builder.SetInsertPoint(failed);
  const Exit& longest =
      *std::ranges::max_element(exits_, {}, [](const Exit& exit) { return exit.values.size(); });
  std::vector<Value*> values;
  for (const Value* example : longest.values) {
    llvm::PHINode* phi = builder.CreatePHI(example->getType(), exits_.size());
    for (const Exit& exit : exits_) {
      phi->addIncoming(values.size() < exit.values.size()
                           ? exit.values[values.size()]
                           : llvm::Constant::getNullValue(phi->getType()),
                       exit.block);
    }
    values.push_back(phi);
  }
  for (const Exit& exit : exits_) llvm::BranchInst::Create(failed, exit.block);
  builder.CreateCall(failed->getModule()->getFunction(kFailFunction),
                     llvm::ArrayRef(values).drop_front());
  builder.CreateUnreachable();
  return llvm::cast<llvm::PHINode>(values[0]);
}

}  // namespace kiln::compiler::lanes

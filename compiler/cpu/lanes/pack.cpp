#include "compiler/cpu/lanes/pack.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/VectorTypeUtils.h>

namespace kiln::compiler::lanes {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

// Vectors of 64-bit offsets take two registers each, multiply slowly, and must be taken apart
// anyway.
bool is_address_arithmetic(const Instruction& instruction, const Shapes& shapes) {
  switch (instruction.getOpcode()) {
    case Instruction::GetElementPtr:
    case Instruction::SExt:
    case Instruction::ZExt:
      return true;
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul:
    case Instruction::Shl:
      return instruction.getType()->isIntegerTy(64) &&
             llvm::any_of(instruction.operands(),
                          [&](const Value* operand) { return !shapes(operand).varying(); });
    default:
      return false;
  }
}

Pack::Pack(const Plan& planned, unsigned lanes, llvm::IRBuilder<>& writer)
    : plan(planned),
      width(lanes),
      builder(writer),
      active(llvm::Constant::getAllOnesValue(widen(writer.getInt1Ty()))) {}

bool Pack::is_full() const {
  const auto* known = llvm::dyn_cast<llvm::Constant>(active);
  return known != nullptr && known->isAllOnesValue();
}

Run Pack::run(Value* value) const {
  if (!llvm::isa<Instruction, llvm::Argument>(value)) return {value, builder.getTrue()};
  return runs_.at(value);
}

Value* Pack::vector(Value* value) {
  const Shape shape = plan.shapes(value);
  if (shape.when != Shape::always) return vectors_.at(value);
  Value* base = first(value);
  if (shape.stride != 0 && base->getType()->isPointerTy()) {
    return builder.CreatePtrAdd(base, steps(builder.getInt64Ty(), shape.stride));
  }
  Value* same = builder.CreateVectorSplat(width, base);
  return shape.stride == 0 ? same : builder.CreateAdd(same, steps(base->getType(), shape.stride));
}

Value* Pack::in_lane(Value* value, Value* lane) {
  Repeats repeats;
  return in_lane(value, lane, repeats);
}

Value* Pack::in_lane(Value* value, Value* lane, Repeats& repeats) {
  const Shape shape = plan.shapes(value);
  if (shape.uniform()) return first(value);
  if (Value* known = repeats.lookup(value)) return known;
  if (shape.when == Shape::always) {
    const bool is_address = value->getType()->isPointerTy();
    llvm::Type* type = is_address ? builder.getInt64Ty() : value->getType();
    Value* offset = builder.CreateMul(builder.CreateZExtOrTrunc(lane, type),
                                      llvm::ConstantInt::getSigned(type, shape.stride));
    return is_address ? builder.CreatePtrAdd(first(value), offset)
                      : builder.CreateAdd(first(value), offset);
  }
  // Where a guessed shape serves the usual path, only rare paths ask for a lane. Repeating the work
  // there spares the usual path the vector.
  const auto& instruction = *llvm::cast<Instruction>(value);
  const bool may_trap = instruction.isIntDivRem() && llvm::isa<llvm::Constant>(lane);
  if (shape.varying() ? !is_address_arithmetic(instruction, plan.shapes) : may_trap) {
    return extract(vector(value), lane);
  }
  Instruction* copy = instruction.clone();
  for (llvm::Use& operand : copy->operands()) operand = in_lane(operand, lane, repeats);
  copy->dropPoisonGeneratingAnnotations();
  copy->dropUBImplyingAttrsAndMetadata();
  return repeats[value] = builder.Insert(copy);
}

Instruction* Pack::repeat_in_lane(const Instruction& instruction, Value* lane) {
  Repeats repeats;
  Instruction* copy = instruction.clone();
  for (llvm::Use& operand : copy->operands()) operand = in_lane(operand, lane, repeats);
  copy->setMetadata(llvm::LLVMContext::MD_nontemporal, nullptr);
  return builder.Insert(copy);
}

Value* Pack::extract(Value* vector, Value* lane) {
  const auto* members = llvm::dyn_cast<llvm::StructType>(vector->getType());
  if (members == nullptr) return builder.CreateExtractElement(vector, lane);
  Value* whole = llvm::PoisonValue::get(llvm::toScalarizedTy(vector->getType()));
  for (unsigned i = 0; i < members->getNumElements(); ++i) {
    whole =
        builder.CreateInsertValue(whole, extract(builder.CreateExtractValue(vector, i), lane), i);
  }
  return whole;
}

llvm::Type* Pack::widen(llvm::Type* type) const {
  return llvm::toVectorizedTy(type, llvm::ElementCount::getFixed(width));
}

llvm::Constant* Pack::steps(llvm::Type* type, std::int64_t stride) const {
  const llvm::APInt step = llvm::APInt(64, stride).trunc(type->getIntegerBitWidth());
  std::vector<llvm::Constant*> steps;
  while (steps.size() < width) steps.push_back(builder.getInt(step * steps.size()));
  return llvm::ConstantVector::get(steps);
}

Value* Pack::bits(Value* mask) { return builder.CreateBitCast(mask, builder.getIntNTy(width)); }

Value* Pack::any(Value* mask) { return builder.CreateIsNotNull(bits(mask)); }

Value* Pack::all(Value* mask) {
  return builder.CreateICmpEQ(bits(mask),
                              llvm::Constant::getAllOnesValue(builder.getIntNTy(width)));
}

Value* Pack::active_where(Value* condition) {
  return is_full() ? condition : builder.CreateLogicalAnd(active, condition);
}

llvm::AllocaInst* Pack::variable(llvm::Type* type) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

Value* Pack::read(llvm::AllocaInst* variable) {
  return builder.CreateLoad(variable->getAllocatedType(), variable);
}

BasicBlock* Pack::new_block() {
  return BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
}

void Pack::when(Value* condition, Emit then) {
  BasicBlock* taken = new_block();
  BasicBlock* after = new_block();
  builder.CreateCondBr(condition, taken, after);
  builder.SetInsertPoint(taken);
  then();
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

void Pack::usually(Value* condition, Emit then, Emit otherwise) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
    (known->isOne() ? then : otherwise)();
    return;
  }
  BasicBlock* usual = new_block();
  BasicBlock* rare = new_block();
  BasicBlock* after = new_block();
  builder.CreateCondBr(condition, usual, rare,
                       llvm::MDBuilder(builder.getContext()).createLikelyBranchWeights());
  for (const auto& [block, emit] : {std::pair(usual, then), std::pair(rare, otherwise)}) {
    builder.SetInsertPoint(block);
    emit();
    builder.CreateBr(after);
  }
  builder.SetInsertPoint(after);
}

void Pack::for_active_lanes(EmitLane body) {
  Value* wanted = builder.CreateZExt(bits(active), builder.getInt32Ty());
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* loop = new_block();
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* left = builder.CreatePHI(builder.getInt32Ty(), 2);
  body(builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, builder.getTrue()));
  Value* rest = builder.CreateAnd(left, builder.CreateSub(left, builder.getInt32(1)));
  left->addIncoming(wanted, before);
  left->addIncoming(rest, builder.GetInsertBlock());
  BasicBlock* after = new_block();
  builder.CreateCondBr(builder.CreateIsNotNull(rest), loop, after);
  builder.SetInsertPoint(after);
}

}  // namespace kiln::compiler::lanes

#include "compiler/cpu/lanes/instructions.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;

bool stays_scalar(const llvm::IntrinsicInst& call, unsigned position) {
  return llvm::isVectorIntrinsicWithScalarOpAtArg(call.getIntrinsicID(), position, nullptr);
}

Value* widen_intrinsic(Pack& pack, llvm::IntrinsicInst& call) {
  std::vector<Value*> arguments;
  for (const llvm::Use& argument : call.args()) {
    arguments.push_back(stays_scalar(call, argument.getOperandNo()) ? pack.first(argument)
                                                                    : pack.vector(argument));
  }
  return pack.builder.CreateIntrinsic(
      pack.widen(call.getType()), call.getIntrinsicID(), arguments,
      llvm::isa<llvm::FPMathOperator>(call) ? llvm::FMFSource(&call) : llvm::FMFSource());
}

// x86 cannot divide vectors of integers, but a double's quotient of two 32-bit ones truncates to
// the right answer, and traps in no lane.
Value* divide_as_doubles(Pack& pack, Instruction& division, Value* a, Value* b) {
  llvm::IRBuilder<>& builder = pack.builder;
  const unsigned operation = division.getOpcode();
  const bool is_signed = operation == Instruction::SDiv || operation == Instruction::SRem;
  const auto to_double = [&](Value* number) {
    return builder.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, number,
                              pack.widen(builder.getDoubleTy()));
  };
  Value* dividend = to_double(a);
  Value* quotient = builder.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI,
                                       builder.CreateFDiv(dividend, to_double(b)), a->getType());
  if (operation == Instruction::SDiv || operation == Instruction::UDiv) return quotient;
  return builder.CreateSub(a, builder.CreateMul(quotient, b));
}

Value* widen_division(Pack& pack, Instruction& division) {
  Value* a = pack.vector(division.getOperand(0));
  Value* b = pack.vector(division.getOperand(1));
  if (!llvm::isSafeToSpeculativelyExecute(&division)) {
    if (division.getType()->getIntegerBitWidth() <= 32) {
      return divide_as_doubles(pack, division, a, b);
    }
    b = pack.builder.CreateSelect(pack.active, b, llvm::ConstantInt::get(b->getType(), 1));
  }
  return pack.builder.CreateBinOp(llvm::cast<llvm::BinaryOperator>(division).getOpcode(), a, b);
}

// A bounds check of a widened int takes half the registers when it is made on the int. Null for any
// other comparison.
Value* widen_narrow_comparison(Pack& pack, llvm::ICmpInst& test) {
  const unsigned side = pack.plan.shapes(test.getOperand(0)).uniform() ? 1 : 0;
  Value* limit = test.getOperand(1 - side);
  const auto* index = llvm::dyn_cast<llvm::SExtInst>(test.getOperand(side));
  const auto predicate = side == 0 ? test.getPredicate() : test.getSwappedPredicate();
  if (index == nullptr || !index->getSrcTy()->isIntegerTy(32) ||
      !index->getDestTy()->isIntegerTy(64) || !pack.plan.shapes(limit).uniform() ||
      (predicate != llvm::CmpInst::ICMP_ULT && predicate != llvm::CmpInst::ICMP_UGE) ||
      !llvm::isKnownNonNegative(limit, test.getDataLayout())) {
    return nullptr;
  }
  llvm::IRBuilder<>& builder = pack.builder;
  Value* capped = builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, pack.first(limit),
                                                builder.getInt64(std::uint64_t{1} << 31U));
  return builder.CreateICmp(
      predicate, pack.vector(index->getOperand(0)),
      builder.CreateVectorSplat(pack.width, builder.CreateTrunc(capped, index->getSrcTy())));
}

// Before AVX-512, only 32-bit integers convert a vector at a time. An index usually fits one.
Value* convert_index(Pack& pack, llvm::CastInst& conversion) {
  constexpr std::int64_t kMargin = std::int64_t{1} << 29U;
  llvm::IRBuilder<>& builder = pack.builder;
  Value* index = conversion.getOperand(0);
  const std::int64_t stride = pack.plan.shapes(index).stride;
  const std::int64_t lowest = conversion.getOpcode() == Instruction::SIToFP
                                  ? -kMargin
                                  : std::max<std::int64_t>(0, -stride) * pack.width;
  Value* first = builder.CreateFreeze(pack.first(index));
  Value* fits = builder.CreateICmpULT(builder.CreateSub(first, builder.getInt64(lowest)),
                                      builder.getInt64(2 * kMargin));
  llvm::AllocaInst* result = pack.variable(pack.widen(conversion.getType()));
  const auto convert = [&](Instruction::CastOps operation, Value* vector) {
    builder.CreateStore(builder.CreateCast(operation, vector, result->getAllocatedType()), result);
  };
  pack.usually(
      fits,
      [&] {
        llvm::Type* type = builder.getInt32Ty();
        Value* same = builder.CreateVectorSplat(pack.width, builder.CreateTrunc(first, type));
        convert(Instruction::SIToFP, builder.CreateAdd(same, pack.steps(type, stride)));
      },
      [&] { convert(conversion.getOpcode(), pack.vector(index)); });
  return pack.read(result);
}

Value* widen(Pack& pack, Instruction& instruction) {
  if (converts_index(instruction, pack.plan.shapes)) {
    return convert_index(pack, llvm::cast<llvm::CastInst>(instruction));
  }
  if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    return widen_intrinsic(pack, *call);
  }
  if (instruction.isIntDivRem()) return widen_division(pack, instruction);
  if (auto* test = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) {
    if (Value* narrow = widen_narrow_comparison(pack, *test)) return narrow;
  }
  Instruction* copy = instruction.clone();
  for (llvm::Use& operand : copy->operands()) {
    const bool takes_scalar = llvm::isa<llvm::GetElementPtrInst>(copy) ||
                              (llvm::isa<llvm::SelectInst>(copy) && operand.getOperandNo() == 0);
    operand = takes_scalar && pack.plan.shapes(operand).uniform() ? pack.first(operand)
                                                                  : pack.vector(operand);
  }
  copy->mutateType(pack.widen(instruction.getType()));
  copy->dropUnknownNonDebugMetadata();
  return pack.builder.Insert(copy);
}

Value* call_library(Pack& pack, llvm::CallInst& call, llvm::Function& callee) {
  const unsigned size = llvm::cast<llvm::FixedVectorType>(callee.getReturnType())->getNumElements();
  std::vector<Value*> parts;
  for (unsigned first = 0; first < pack.width; first += size) {
    std::vector<Value*> arguments;
    for (Value* argument : call.args()) {
      arguments.push_back(pack.builder.CreateShuffleVector(
          pack.vector(argument), llvm::createSequentialMask(first, size, 0)));
    }
    parts.push_back(pack.builder.CreateCall(&callee, arguments));
  }
  return parts.size() == 1 ? parts[0] : llvm::concatenateVectors(pack.builder, parts);
}

Value* insert_lane(llvm::IRBuilder<>& builder, Value* vector, Value* value, Value* lane) {
  const auto* members = llvm::dyn_cast<llvm::StructType>(value->getType());
  if (members == nullptr) return builder.CreateInsertElement(vector, value, lane);
  for (unsigned i = 0; i < members->getNumElements(); ++i) {
    Value* member = builder.CreateExtractValue(vector, i);
    vector = builder.CreateInsertValue(
        vector, insert_lane(builder, member, builder.CreateExtractValue(value, i), lane), i);
  }
  return vector;
}

// A locked update waits for its line before the next can ask for its own, and on some processors
// so does a plain one in a loop over lanes. So all lanes ask ahead.
void prefetch_targets(Pack& pack, Instruction& instruction) {
  auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  if (update == nullptr || !pack.plan.shapes(update->getPointerOperand()).varying() ||
      (update->getSyncScopeID() == llvm::SyncScope::SingleThread && pack.is_full())) {
    return;
  }
  llvm::IRBuilder<>& builder = pack.builder;
  Value* cached = builder.CreateVectorSplat(pack.width, builder.CreateStackSave());
  Value* targets =
      builder.CreateSelect(pack.active, pack.vector(update->getPointerOperand()), cached);
  for (unsigned lane = 0; lane < pack.width; ++lane) {
    builder.CreateIntrinsic(
        llvm::Intrinsic::prefetch, {builder.getPtrTy()},
        {builder.CreateExtractElement(targets, lane), /*write=*/builder.getInt32(1),
         /*locality=*/builder.getInt32(3), /*data=*/builder.getInt32(1)});
  }
}

}  // namespace

bool has_vector_form(const Instruction& instruction, const Shapes& shapes) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call == nullptr) {
    return instruction.isBinaryOp() || instruction.isUnaryOp() || instruction.isCast() ||
           llvm::isa<llvm::CmpInst, llvm::SelectInst, llvm::GetElementPtrInst, llvm::FreezeInst,
                     llvm::ExtractValueInst>(instruction);
  }
  return llvm::isTriviallyVectorizable(call->getIntrinsicID()) &&
         llvm::all_of(call->args(), [&](const llvm::Use& argument) {
           return !stays_scalar(*call, argument.getOperandNo()) || shapes(argument).uniform();
         });
}

llvm::Function* library_form(const Instruction& instruction, unsigned lanes) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return nullptr;
  llvm::Function* widest = nullptr;
  unsigned most = 0;
  for (const llvm::VFInfo& form : llvm::VFDatabase::getMappings(*call)) {
    const unsigned size = form.Shape.VF.getFixedValue();
    if (size > lanes || size <= most) continue;
    most = size;
    widest = call->getModule()->getFunction(form.VectorName);
  }
  return widest;
}

bool converts_index(const Instruction& instruction, const Shapes& shapes) {
  constexpr std::int64_t kLongestStride = 1 << 20;
  if (!llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst>(instruction)) return false;
  const Value* index = instruction.getOperand(0);
  return index->getType()->isIntegerTy(64) && shapes(index).when == Shape::always &&
         shapes(index).stride > -kLongestStride && shapes(index).stride < kLongestStride;
}

void emit_instruction(Pack& pack, Instruction& instruction) {
  llvm::IRBuilder<>& builder = pack.builder;
  const Shapes& shapes = pack.plan.shapes;
  const Shape shape = shapes(&instruction);
  const auto is_uniform = [&](const Value* operand) { return shapes(operand).uniform(); };
  if (shape.uniform() && llvm::all_of(instruction.operands(), is_uniform)) {
    Value* once = pack.repeat_in_lane(instruction, builder.getInt32(0));
    pack.set_run(&instruction, {once, builder.getTrue()});
    return;
  }
  if (!shape.varying()) {
    pack.set_run(&instruction,
                 emit_run(
                     builder, instruction, shapes, [&](Value* value) { return pack.run(value); },
                     builder.getInt64(pack.width - 1)));
  }
  if (shape.when == Shape::always) return;
  Value* vector = nullptr;
  if (llvm::Function* form = library_form(instruction, pack.width)) {
    vector = call_library(pack, llvm::cast<llvm::CallInst>(instruction), *form);
  } else if (has_vector_form(instruction, shapes)) {
    vector = widen(pack, instruction);
  } else {
    vector = emit_lane_by_lane(pack, &instruction, !instruction.isAtomic())[0];
  }
  pack.set_vector(&instruction, vector);
}

std::vector<Value*> emit_lane_by_lane(Pack& pack, llvm::ArrayRef<Instruction*> instructions,
                                      bool loops) {
  llvm::IRBuilder<>& builder = pack.builder;
  prefetch_targets(pack, *instructions.front());
  std::vector<llvm::AllocaInst*> results;
  for (const Instruction* instruction : instructions) {
    results.push_back(nullptr);
    if (instruction->use_empty()) continue;
    llvm::Type* type = pack.widen(instruction->getType());
    results.back() = pack.variable(type);
    builder.CreateStore(llvm::Constant::getNullValue(type), results.back());
  }
  const auto emit_lane = [&](Value* lane) {
    for (const auto [instruction, result] : llvm::zip(instructions, results)) {
      Value* value = pack.repeat_in_lane(*instruction, lane);
      if (result == nullptr) continue;
      builder.CreateStore(insert_lane(builder, pack.read(result), value, lane), result);
    }
  };
  if (loops || !pack.is_full()) {
    pack.for_active_lanes(emit_lane);
  } else {
    for (unsigned lane = 0; lane < pack.width; ++lane) emit_lane(builder.getInt32(lane));
  }
  std::vector<Value*> vectors;
  vectors.reserve(results.size());
  for (llvm::AllocaInst* result : results) {
    vectors.push_back(result != nullptr ? pack.read(result) : nullptr);
  }
  return vectors;
}

}  // namespace kiln::compiler::lanes

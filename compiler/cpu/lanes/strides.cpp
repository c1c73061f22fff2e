#include "compiler/cpu/lanes/strides.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/cpu/lanes/checks.hpp"

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;

// Over a shorter period, too many packs would hold a wrap for the guess to pay.
constexpr std::uint64_t kShortestPeriod = 64;
constexpr std::uint64_t kPeriodOfAWrap = UINT32_MAX;

// What must be tested for an instruction to keep a stride.
enum class Test : std::uint8_t {
  none,
  no_wrap,
  same_result,   // At the first and the last lane, of an operation that keeps order.
  never_equal,   // To the other operand.
  same_period,   // Of a remainder.
  keeps_moving,  // A minimum, maximum or select picks the moving operand.
};

struct Rule {
  Shape shape;
  Test test = Test::none;
  unsigned moving = 0;  // The operand that the test is about.
};

unsigned bits_of(const Value& value) {
  return value.getType()->isPointerTy() ? 64 : value.getType()->getScalarSizeInBits();
}

Shape exact(std::uint64_t stride) { return {Shape::always, static_cast<std::int64_t>(stride)}; }

Rule address_rule(const llvm::GetElementPtrInst& address, ShapeOf shape_of) {
  std::uint64_t stride = shape_of(address.getPointerOperand()).stride;
  for (auto axis = llvm::gep_type_begin(address); axis != llvm::gep_type_end(address); ++axis) {
    const std::uint64_t step = shape_of(axis.getOperand()).stride;
    if (step == 0) continue;
    if (bits_of(*axis.getOperand()) != 64) return {};
    stride += step * axis.getSequentialElementStride(address.getDataLayout());
  }
  return {exact(stride)};
}

// `period` is 0 where it is known only at run time.
Rule periodic_rule(Test test, std::int64_t stride, std::uint64_t period) {
  if (stride <= 0 || (period != 0 && period / stride < kShortestPeriod)) return {};
  const bool wraps = test == Test::same_period && period >= kPeriodOfAWrap;
  return {{wraps ? Shape::unless_it_wraps : Shape::mostly, test == Test::same_period ? stride : 0},
          test};
}

Rule binary_rule(const Instruction& instruction, Shape a, Shape b) {
  const std::uint64_t left = a.stride;
  const std::uint64_t right = b.stride;
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  const std::uint64_t number = constant != nullptr ? constant->getZExtValue() : 0;
  const bool shifts = constant != nullptr && number < std::min(bits_of(instruction), 63U);
  switch (instruction.getOpcode()) {
    case Instruction::Or:
      if (!llvm::cast<llvm::PossiblyDisjointInst>(instruction).isDisjoint()) return {};
      [[fallthrough]];
    case Instruction::Add:
      return {exact(left + right)};
    case Instruction::Sub:
      return {exact(left - right)};
    case Instruction::Xor:
      return constant != nullptr && constant->isMinusOne() ? Rule{exact(-left)} : Rule{};
    case Instruction::Mul:
      return constant != nullptr ? Rule{exact(left * number)} : Rule{};
    case Instruction::Shl:
      return shifts ? Rule{exact(left << number)} : Rule{};
    case Instruction::AShr:
    case Instruction::LShr:
      if (!shifts) return {};
      if (left % (1ULL << number) != 0) {
        return periodic_rule(Test::same_result, a.stride, 1ULL << number);
      }
      return {{Shape::unless_it_wraps, a.stride >> number}, Test::no_wrap};
    case Instruction::And:
      return llvm::isMask_64(number) ? periodic_rule(Test::same_period, a.stride, number + 1)
                                     : Rule{};
    case Instruction::UDiv:
    case Instruction::SDiv:
      return b.uniform() ? periodic_rule(Test::same_result, a.stride, number) : Rule{};
    case Instruction::URem:
    case Instruction::SRem:
      return b.uniform() ? periodic_rule(Test::same_period, a.stride, number) : Rule{};
    default:
      return {};
  }
}

// For two operands, starting at `first`, of which one must stand still.
Rule choice_rule(Shape a, Shape b, unsigned first, Test test) {
  if ((a.stride == 0) == (b.stride == 0)) return {};
  const std::int64_t stride = test == Test::keeps_moving ? a.stride + b.stride : 0;
  return {{Shape::mostly, stride}, test, a.stride != 0 ? first : first + 1};
}

// For an instruction with an operand that moves, and none that varies.
Rule moving_rule(const Instruction& instruction, ShapeOf shape_of) {
  const auto operand = [&](unsigned position) {
    return shape_of(instruction.getOperand(position));
  };
  if (instruction.isBinaryOp()) return binary_rule(instruction, operand(0), operand(1));
  if (llvm::isa<llvm::MinMaxIntrinsic>(instruction)) {
    return choice_rule(operand(0), operand(1), 0, Test::keeps_moving);
  }
  switch (instruction.getOpcode()) {
    case Instruction::GetElementPtr:
      return address_rule(llvm::cast<llvm::GetElementPtrInst>(instruction), shape_of);
    case Instruction::Trunc:
    case Instruction::Freeze:
      return {exact(operand(0).stride)};
    case Instruction::SExt:
    case Instruction::ZExt:
      return {{Shape::unless_it_wraps, operand(0).stride}, Test::no_wrap};
    case Instruction::ICmp:
      if (instruction.getOperand(0)->getType()->isPointerTy()) return {};
      return choice_rule(operand(0), operand(1), 0,
                         llvm::cast<llvm::ICmpInst>(instruction).isEquality() ? Test::never_equal
                                                                              : Test::same_result);
    case Instruction::Select:
      if (operand(1).stride == operand(2).stride) return {exact(operand(1).stride)};
      if (operand(0).uniform()) return {};
      return choice_rule(operand(1), operand(2), 1, Test::keeps_moving);
    default:
      return {};
  }
}

Rule rule_for(const Instruction& instruction, ShapeOf shape_of) {
  Shape::When when = Shape::always;
  bool moves = false;
  for (const Value* operand : instruction.operands()) {
    when = std::max(when, shape_of(operand).when);
    moves = moves || shape_of(operand).stride != 0;
  }
  if (when == Shape::always && !moves) return {kUniform};
  if (when == Shape::never || !instruction.getType()->isIntOrPtrTy() ||
      instruction.mayReadOrWriteMemory()) {
    return {};
  }
  if (!moves) return llvm::isSafeToSpeculativelyExecute(&instruction) ? Rule{{when}} : Rule{};

  Rule rule = moving_rule(instruction, shape_of);
  rule.shape.stride = llvm::SignExtend64(rule.shape.stride, bits_of(instruction));
  if (rule.shape.varying() || (rule.shape.stride != 0 && bits_of(instruction) < 16)) return {};
  rule.shape.when = std::max(rule.shape.when, when);
  return rule;
}

bool is_signed(const Instruction& instruction) {
  if (const auto* test = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) return test->isSigned();
  if (const auto* pick = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction)) {
    return pick->isSigned();
  }
  const unsigned operation = instruction.getOpcode();
  return operation == Instruction::SExt || operation == Instruction::AShr ||
         operation == Instruction::SDiv || operation == Instruction::SRem;
}

bool is_checked(const llvm::ICmpInst* test) {
  return test != nullptr && llvm::all_of(test->uses(), [](const llvm::Use& use) {
           return is_check(*llvm::cast<Instruction>(use.getUser()));
         });
}

class RunBuilder {
 public:
  RunBuilder(llvm::IRBuilder<>& builder, const Instruction& instruction, const Rule& rule)
      : builder_(builder), instruction_(instruction), rule_(rule), holds_(builder.getTrue()) {}

  void add_operand(Run run) {
    operands_.push_back(run.first);
    also(run.holds);
  }

  Run build(std::int64_t stride, Value* last_lane) {
    Value* first = apply();
    if (rule_.test == Test::none) return {first, holds_};
    if (llvm::isa<llvm::SelectInst>(instruction_)) {
      require(rule_.moving == 1 ? operands_[0] : builder_.CreateNot(operands_[0]));
      return {first, holds_};
    }
    Value* start = operands_[rule_.moving];
    Value* reach = distance(start->getType(), stride, last_lane);
    Value* end = stride > 0 ? builder_.CreateAdd(start, reach) : builder_.CreateSub(start, reach);
    Value* low = stride > 0 ? start : end;
    Value* high = stride > 0 ? end : start;
    if (rule_.test == Test::never_equal) {
      require(builder_.CreateICmpUGT(builder_.CreateSub(operands_[1 - rule_.moving], low), reach));
      return {first, holds_};
    }
    require(is_signed(instruction_) ? builder_.CreateICmpSLE(low, high)
                                    : builder_.CreateICmpULE(low, high));
    if (instruction_.isIntDivRem() && is_signed(instruction_)) {
      require(builder_.CreateIsNotNeg(builder_.CreateOr(low, operands_[1])));
    }
    if (const auto* test = llvm::dyn_cast<llvm::ICmpInst>(&instruction_); is_checked(test)) {
      // It is expected to be false, and is so in every lane if at the end where it is nearest true.
      const bool rises = llvm::ICmpInst::isGT(test->getStrictPredicate()) == (rule_.moving == 0);
      operands_[rule_.moving] = rises ? high : low;
      require(builder_.CreateNot(apply()));
      return {builder_.getFalse(), holds_};
    }
    operands_[rule_.moving] = end;
    if (rule_.test == Test::same_result) {
      require(builder_.CreateICmpEQ(first, apply()));
    } else if (rule_.test == Test::keeps_moving) {
      require(builder_.CreateICmpEQ(first, start));
      require(builder_.CreateICmpEQ(apply(), end));
    } else if (rule_.test == Test::same_period) {
      Value* room = builder_.CreateSub(operands_[1], first);
      require(instruction_.isIntDivRem() ? builder_.CreateICmpULT(reach, room)
                                         : builder_.CreateICmpULE(reach, room));
    }
    return {first, holds_};
  }

 private:
  void also(Value* condition) {
    if (holds_ == builder_.getTrue()) {
      holds_ = condition;
    } else if (condition != builder_.getTrue()) {
      holds_ = builder_.CreateAnd(holds_, condition);
    }
  }

  // One poisoned test must not hide another that failed.
  void require(Value* condition) {
    also(llvm::isa<llvm::ConstantInt>(condition) ? condition : builder_.CreateFreeze(condition));
  }

  // From the first lane's value to the last's.
  Value* distance(llvm::Type* type, std::int64_t stride, Value* last_lane) {
    const std::uint64_t step = stride > 0 ? stride : -static_cast<std::uint64_t>(stride);
    const std::uint64_t highest = llvm::maxIntN(type->getIntegerBitWidth());
    require(builder_.CreateICmpULE(last_lane, builder_.getInt64(highest / step)));
    return builder_.CreateTrunc(builder_.CreateMul(last_lane, builder_.getInt64(step)), type);
  }

  // An inactive lane keeps none of the promises that the instruction's flags make, and may overflow
  // a signed division.
  Value* apply() {
    const auto* either = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&instruction_);
    if (either != nullptr && either->isDisjoint()) {
      return builder_.CreateAdd(operands_[0], operands_[1]);
    }
    if (instruction_.isIntDivRem() && rule_.test != Test::none) {
      return rule_.test == Test::same_period ? builder_.CreateURem(operands_[0], operands_[1])
                                             : builder_.CreateUDiv(operands_[0], operands_[1]);
    }
    Instruction* copy = instruction_.clone();
    for (llvm::Use& operand : copy->operands()) operand = operands_[operand.getOperandNo()];
    copy->dropPoisonGeneratingAnnotations();
    copy->dropUBImplyingAttrsAndMetadata();
    return builder_.Insert(copy);
  }

  llvm::IRBuilder<>& builder_;
  const Instruction& instruction_;
  const Rule& rule_;
  llvm::SmallVector<Value*> operands_;
  Value* holds_;
};

}  // namespace

Shape derive_shape(const Instruction& instruction, ShapeOf shape_of) {
  return rule_for(instruction, shape_of).shape;
}

Run emit_run(llvm::IRBuilder<>& builder, const Instruction& instruction, ShapeOf shape_of,
             llvm::function_ref<Run(Value*)> run_of, Value* last_lane) {
  const Rule rule = rule_for(instruction, shape_of);
  RunBuilder run(builder, instruction, rule);
  for (Value* operand : instruction.operands()) run.add_operand(run_of(operand));
  return run.build(shape_of(instruction.getOperand(rule.moving)).stride, last_lane);
}

}  // namespace kiln::compiler::lanes

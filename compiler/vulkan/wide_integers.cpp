// A wide integer becomes 64-bit limbs, lowest first, with zeros above its width.
#include <llvm/ADT/PostOrderIterator.h>

#include <map>

#include "compiler/diagnostics.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Instruction;
using llvm::Value;
using Limbs = std::vector<Value*>;

constexpr unsigned kLimbBits = 64;
constexpr unsigned kHalfBits = 32;

bool is_wide(const Value* value) {
  return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() > kLimbBits;
}

unsigned integer_width(const Value* value) { return value->getType()->getIntegerBitWidth(); }
unsigned limb_count(const Value* value) {
  return llvm::divideCeil(integer_width(value), kLimbBits);
}

class Splitter {
 public:
  explicit Splitter(llvm::Function& kernel) : kernel_(kernel), b_(kernel.getContext()) {}

  void run() {
    std::vector<Instruction*> wide;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel_)) {
      for (Instruction& instruction : *block) {
        if (is_wide(&instruction) || llvm::any_of(instruction.operand_values(), is_wide)) {
          wide.push_back(&instruction);
        }
      }
    }
    for (Instruction* instruction : wide) {
      b_.SetInsertPoint(instruction);
      if (is_wide(instruction)) {
        limbs_[instruction] = cut_to(integer_width(instruction), compute(*instruction));
      } else {
        instruction->replaceAllUsesWith(narrow_result(*instruction));
      }
    }
    for (Instruction* instruction : wide) {
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) fill(*phi);
    }
    for (Instruction* instruction : wide) instruction->dropAllReferences();
    for (Instruction* instruction : wide) instruction->eraseFromParent();
  }

 private:
  [[noreturn]] static void refuse_wide(const Instruction& instruction) {
    refuse(instruction, std::string("'") + instruction.getOpcodeName() +
                            "' on an integer of over 64 bits is not supported on Vulkan");
  }

  Value* zero() { return b_.getInt64(0); }
  Value* widened(Value* flag) { return b_.CreateZExt(flag, b_.getInt64Ty()); }

  Limbs limbs(Value* value) {
    if (!is_wide(value)) return {widened(value)};
    if (llvm::isa<Instruction>(value)) return limbs_.at(value);
    Limbs parts(limb_count(value), zero());
    if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(value)) {
      for (unsigned i = 0; i < parts.size(); ++i)
        parts[i] = b_.getInt64(known->getValue().getRawData()[i]);
    }
    return parts;
  }

  Limbs signed_limbs(Value* value) {
    Limbs parts = limbs(value);
    const unsigned spare = (parts.size() * kLimbBits) - integer_width(value);
    parts.back() = b_.CreateAShr(b_.CreateShl(parts.back(), spare), spare);
    return parts;
  }

  Limbs cut_to(unsigned width, Limbs parts) {
    if (width % kLimbBits != 0 && !llvm::isa<llvm::PHINode>(&*b_.GetInsertPoint())) {
      parts.back() =
          b_.CreateAnd(parts.back(), llvm::maskTrailingOnes<std::uint64_t>(width % kLimbBits));
    }
    return parts;
  }

  Limbs add(Limbs sum, const Limbs& more, Value* carry) {
    for (unsigned i = 0; i < sum.size(); ++i) {
      Value* plain = b_.CreateAdd(sum[i], more[i]);
      sum[i] = b_.CreateAdd(plain, carry);
      Value* wrapped = b_.CreateICmpULT(plain, more[i]);
      carry = widened(b_.CreateOr(wrapped, b_.CreateICmpULT(sum[i], plain)));
    }
    return sum;
  }

  Value* upper_product(Value* x, Value* y) {
    const auto low = [&](Value* value) { return b_.CreateAnd(value, 0xffffffffU); };
    const auto high = [&](Value* value) { return b_.CreateLShr(value, kHalfBits); };
    Value* x_low = low(x);
    Value* x_high = high(x);
    Value* y_low = low(y);
    Value* y_high = high(y);
    Value* first = high(b_.CreateMul(x_low, y_low));
    first = b_.CreateAdd(first, b_.CreateMul(x_high, y_low));
    Value* second = low(first);
    second = b_.CreateAdd(second, b_.CreateMul(x_low, y_high));
    Value* upper = b_.CreateMul(x_high, y_high);
    upper = b_.CreateAdd(upper, high(first));
    return b_.CreateAdd(upper, high(second));
  }

  Limbs multiply(const Limbs& x, const Limbs& y) {
    Limbs product(x.size(), zero());
    for (unsigned i = 0; i < x.size(); ++i) {
      for (unsigned j = 0; i + j < x.size(); ++j) {
        Limbs term(x.size(), zero());
        term[i + j] = b_.CreateMul(x[i], y[j]);
        if (i + j + 1 < x.size()) term[i + j + 1] = upper_product(x[i], y[j]);
        product = add(product, term, zero());
      }
    }
    return product;
  }

  // `from` is ordered so that bits move toward its front, and `fill` comes in at its back.
  Limbs shift(Limbs from, Value* fill, Value* count, bool left) {
    const std::size_t size = from.size();
    from.resize(2 * size, fill);
    Value* whole = b_.CreateLShr(count, llvm::Log2_32(kLimbBits));
    Limbs moved(from.begin(), from.begin() + static_cast<std::ptrdiff_t>(size) + 1);
    for (std::size_t distance = 1; distance < size; ++distance) {
      Value* matches = b_.CreateICmpEQ(whole, b_.getInt64(distance));
      for (std::size_t i = 0; i < size; ++i)
        moved[i] = b_.CreateSelect(matches, from[i + distance], moved[i]);
    }
    const Instruction::BinaryOps toward = left ? Instruction::Shl : Instruction::LShr;
    const Instruction::BinaryOps away = left ? Instruction::LShr : Instruction::Shl;
    Value* bits = b_.CreateAnd(count, kLimbBits - 1);
    Value* rest = b_.CreateXor(bits, kLimbBits - 1);
    Limbs result;
    for (std::size_t i = 0; i < size; ++i) {
      Value* entering =
          b_.CreateBinOp(away, b_.CreateBinOp(away, moved[i + 1], b_.getInt64(1)), rest);
      result.push_back(b_.CreateOr(b_.CreateBinOp(toward, moved[i], bits), entering));
    }
    return result;
  }

  Limbs compute_binary(const Instruction& instruction) {
    Limbs x = instruction.getOpcode() == Instruction::AShr ? signed_limbs(instruction.getOperand(0))
                                                           : limbs(instruction.getOperand(0));
    Limbs y = limbs(instruction.getOperand(1));
    switch (instruction.getOpcode()) {
      case Instruction::Add:
        return add(x, y, zero());
      case Instruction::Sub:
        for (Value*& limb : y) limb = b_.CreateNot(limb);
        return add(x, y, b_.getInt64(1));
      case Instruction::Mul:
        return multiply(x, y);
      case Instruction::LShr:
        return shift(x, zero(), y[0], false);
      case Instruction::AShr:
        return shift(x, b_.CreateAShr(x.back(), kLimbBits - 1), y[0], false);
      case Instruction::Shl:
        x = shift({x.rbegin(), x.rend()}, zero(), y[0], true);
        return {x.rbegin(), x.rend()};
      default:
        if (!instruction.isBitwiseLogicOp()) refuse_wide(instruction);
        for (unsigned i = 0; i < x.size(); ++i) {
          x[i] =
              b_.CreateBinOp(llvm::cast<llvm::BinaryOperator>(instruction).getOpcode(), x[i], y[i]);
        }
        return x;
    }
  }

  Limbs compute(Instruction& instruction) {
    if (instruction.isBinaryOp()) return compute_binary(instruction);
    Limbs parts(limb_count(&instruction));
    if (llvm::isa<llvm::PHINode>(instruction)) {
      for (Value*& part : parts) part = b_.CreatePHI(b_.getInt64Ty(), 2);
    } else if (llvm::isa<llvm::SelectInst>(instruction)) {
      const Limbs yes = limbs(instruction.getOperand(1));
      const Limbs no = limbs(instruction.getOperand(2));
      for (unsigned i = 0; i < parts.size(); ++i)
        parts[i] = b_.CreateSelect(instruction.getOperand(0), yes[i], no[i]);
    } else if (llvm::isa<llvm::SExtInst>(instruction)) {
      parts = signed_limbs(instruction.getOperand(0));
      parts.resize(limb_count(&instruction), b_.CreateAShr(parts.back(), kLimbBits - 1));
    } else if (llvm::isa<llvm::ZExtInst, llvm::TruncInst, llvm::FreezeInst>(instruction)) {
      parts = limbs(instruction.getOperand(0));
      parts.resize(limb_count(&instruction), zero());
    } else {
      refuse_wide(instruction);
    }
    return parts;
  }

  Value* narrow_result(Instruction& instruction) {
    if (llvm::isa<llvm::TruncInst>(instruction)) {
      return b_.CreateTrunc(limbs(instruction.getOperand(0))[0], instruction.getType());
    }
    const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
    if (comparison == nullptr) refuse_wide(instruction);
    const auto side = [&](unsigned which) {
      Value* operand = instruction.getOperand(which);
      return comparison->isSigned() ? signed_limbs(operand) : limbs(operand);
    };
    const Limbs x = side(0);
    const Limbs y = side(1);
    // The highest limbs that differ decide.
    Value* result = b_.CreateICmp(comparison->getUnsignedPredicate(), x[0], y[0]);
    for (unsigned i = 1; i < x.size(); ++i) {
      Value* own = b_.CreateICmp(
          i + 1 == x.size() ? comparison->getPredicate() : comparison->getUnsignedPredicate(), x[i],
          y[i]);
      result = b_.CreateSelect(b_.CreateICmpEQ(x[i], y[i]), result, own);
    }
    return result;
  }

  void fill(llvm::PHINode& phi) {
    for (const auto& [value, from] : llvm::zip(phi.incoming_values(), phi.blocks())) {
      const Limbs incoming = limbs(value);
      for (const auto& [part, limb] : llvm::zip(limbs_.at(&phi), incoming)) {
        llvm::cast<llvm::PHINode>(part)->addIncoming(limb, from);
      }
    }
  }

  llvm::Function& kernel_;
  llvm::IRBuilder<> b_;
  std::map<const Value*, Limbs> limbs_;
};

}  // namespace

void split_wide_integers(llvm::Function& kernel) { Splitter(kernel).run(); }

}  // namespace kiln::compiler::vulkan

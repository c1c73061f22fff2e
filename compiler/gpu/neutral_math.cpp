#include "compiler/gpu/neutral_math.hpp"

#include <llvm/IR/InstIterator.h>

#include <array>
#include <cmath>
#include <numbers>

namespace kiln::compiler {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr auto kLoseTheSignOfZero =
    std::to_array<std::string_view>({"asin", "atan", "erf", "expm1", "sin", "tan"});

// libclc's is exp(lgamma(x)), whose error grows with the logarithm. This is Stirling's series at
// z = |x| + steps, brought back by the recurrence and, for negative x, by the reflection formula.
Value* gamma(llvm::IRBuilder<>& b, Value* x, LibraryCall call) {
  constexpr int kSeriesStart = 10;
  constexpr double kOutOfRange = 200;
  const auto number = [&](double value) { return llvm::ConstantFP::get(x->getType(), value); };
  Value* size = b.CreateUnaryIntrinsic(intrinsic::fabs, x);
  size = b.CreateSelect(b.CreateFCmpOGT(size, number(kOutOfRange)), number(kOutOfRange), size);

  Value* steps = number(1);
  Value* product = number(1);
  for (int step = 1; step < kSeriesStart; ++step) {
    Value* needed = b.CreateFCmpOLT(size, number(kSeriesStart - step));
    steps = b.CreateSelect(needed, number(step + 1), steps);
    product = b.CreateSelect(
        needed, b.CreateFMA(product, size, b.CreateFMul(product, number(step))), product);
  }
  Value* z = b.CreateFAdd(size, steps);
  Value* inverse = b.CreateFDiv(number(1), z);
  Value* inverse_square = b.CreateFMul(inverse, inverse);
  Value* series = number(1.0 / 156);
  for (const double term :
       {-691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12}) {
    series = b.CreateFMA(series, inverse_square, number(term));
  }
  Value* lost_from_z = b.CreateFSub(size, b.CreateFSub(z, steps));
  series = b.CreateFMA(lost_from_z, call("log", {z}), b.CreateFMul(series, inverse));

  // gamma(|x| + 1) is root * rest, kept apart so that neither overflows before the result does.
  Value* root = call("pow", {z, b.CreateFMA(z, number(0.5), number(-0.25))});
  Value* rest = b.CreateFMul(root, call("exp", {b.CreateFNeg(z)}));
  rest = b.CreateFMul(rest, b.CreateFDiv(number(std::sqrt(2 * std::numbers::pi)), product));
  rest = b.CreateFMul(rest, call("exp", {series}));

  Value* direct = b.CreateFMul(b.CreateFDiv(rest, b.CreateCopySign(size, x)), root);
  Value* reflected = b.CreateFDiv(b.CreateFDiv(number(std::numbers::pi), rest),
                                  b.CreateFMul(root, call("sinpi", {x})));
  Value* at_pole = b.CreateFCmpOEQ(x, b.CreateUnaryIntrinsic(intrinsic::rint, x));
  return b.CreateSelect(b.CreateFCmpOLT(x, number(0)),
                        b.CreateSelect(at_pole, llvm::ConstantFP::getNaN(x->getType()), reflected),
                        direct);
}

}  // namespace

Value* replace_neutral_math(llvm::IRBuilder<>& builder, std::string_view name,
                            const std::vector<Value*>& arguments, LibraryCall call) {
  const llvm::IRBuilder<>::FastMathFlagGuard guard(builder);
  builder.clearFastMathFlags();
  Value* x = arguments[0];
  llvm::Type* type = x->getType();
  const auto wide = [&](Value* value) { return builder.CreateFPExt(value, builder.getDoubleTy()); };
  if (name == "tgamma") return builder.CreateFPTrunc(gamma(builder, wide(x), call), type);
  if ((name == "remainder" || name == "fmod") && type->isFloatTy()) {
    // In float, they mishandle subnormal numbers.
    return builder.CreateFPTrunc(call(name, {wide(x), wide(arguments[1])}), type);
  }
  if (name == "lgamma") {
    Value* infinite = builder.CreateFCmpOEQ(x, llvm::ConstantFP::getInfinity(type, true));
    return builder.CreateSelect(infinite, llvm::ConstantFP::getInfinity(type), call(name, {x}));
  }
  if (name == "pow" && type->isDoubleTy()) {
    // A larger exponent overflows inside it, and would give no other result.
    Value* y = arguments[1];
    Value* far = llvm::ConstantFP::get(type, 0x1p64);
    Value* beyond = builder.CreateFCmpOGT(builder.CreateUnaryIntrinsic(intrinsic::fabs, y), far);
    return call(name, {x, builder.CreateSelect(beyond, builder.CreateCopySign(far, y), y)});
  }
  if (type->isDoubleTy() && llvm::is_contained(kLoseTheSignOfZero, name)) {
    return builder.CreateSelect(builder.CreateFCmpOEQ(x, llvm::ConstantFP::getZero(type)), x,
                                call(name, {x}));
  }
  return nullptr;
}

void saturate_conversions(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!llvm::isa<llvm::FPToSIInst>(instruction)) continue;
    llvm::IRBuilder<> builder(&instruction);
    instruction.replaceAllUsesWith(builder.CreateIntrinsic(
        instruction.getType(), intrinsic::fptosi_sat, {instruction.getOperand(0)}));
    instruction.eraseFromParent();
  }
}

}  // namespace kiln::compiler

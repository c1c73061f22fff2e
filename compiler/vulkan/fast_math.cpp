// The commonest float functions under fast math. GLSL's own are far less accurate than Kiln
// promises, and libclc's read tables. These need no fma to be fused.
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <numbers>

#include "compiler/cpu/math/approximation.hpp"
#include "compiler/cpu/math/functions.hpp"
#include "compiler/passes/math_functions.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using math::Real;

// (e^r - 1 - r) / r^2
constexpr math::Series kExpTail{[](int n) { return 1 / math::factorial(n + 2); }, -0.347L, 0.347L};
// (sin(x) - x) / x^3, in x^2, to a little over a quarter turn
constexpr math::Series kSineTail{
    [](int n) { return (n % 2 == 0 ? -1 : 1) / math::factorial((2 * n) + 3); }, 0, 2.6L};

Real exponential(Real x) {
  x = at_least(at_most(x, 89), -104);
  const Real n = rint(x * std::numbers::log2e_v<long double>);
  // The first part of ln(2) is so short that its product is exact.
  const Real rest = fma(n, 0x1.bd0106p-13, fma(n, -0x1.63p-1, x));
  const Real power = 1 + fma(rest * rest, polynomial(rest, kExpTail, 5), rest);
  const Real half = rint(n * 0.5);
  return power * power_of_two(half) * power_of_two(n - half);
}

// sin(x), or with a `shift` of a half, cos(x). Past 1e6, it only stays within [-1, 1].
Real sine(Real x, long double shift) {
  const Real shifted = fma(x, std::numbers::inv_pi_v<long double>, shift) + rounder(x);
  const Real half_turns = (shifted - rounder(x)) - shift;
  // Both halves of the count, and each part of pi but the last, have at most 12 bits.
  const Real many = rint(half_turns * 0x1p-11) * 0x1p11;
  const Real few = half_turns - many;
  Real rest = x;
  for (const long double part : {0x1.922p1L, -0x1.2aep-17L, -0x1.deap-30L}) {
    rest = fma(few, -part, fma(many, -part, rest));
  }
  rest = fma(half_turns, -0x1.184698p-43, rest);
  const Real square = at_most(rest * rest, 3);
  const Real value = fma(rest * square, polynomial(square, kSineTail, 4), rest);
  return negate_if_odd(at_least(at_most(value, 1), -1), bits_of(shifted));
}

std::optional<Real> compute(const llvm::Function& callee, Real x) {
  const auto is = [&](llvm::Intrinsic::ID intrinsic, llvm::StringRef name) {
    return callee.getIntrinsicID() == intrinsic ||
           (callee.getName() == name && is_math_function(callee));
  };
  if (is(llvm::Intrinsic::exp, "expf")) return exponential(x);
  if (is(llvm::Intrinsic::log, "logf")) return math::fast_log(x);
  if (is(llvm::Intrinsic::sin, "sinf")) return sine(x, 0);
  if (is(llvm::Intrinsic::cos, "cosf")) return sine(x, 0.5);
  return std::nullopt;
}

}  // namespace

void inline_fast_math(llvm::Function& item) {
  for (llvm::Instruction* instruction : find_all<llvm::CallInst>(item)) {
    auto& call = llvm::cast<llvm::CallInst>(*instruction);
    if (!call.getType()->isFloatTy() || !call.hasApproxFunc() || call.arg_size() != 1) continue;
    llvm::IRBuilder<> builder(&call);
    const std::optional<Real> result =
        compute(*call.getCalledFunction(), {{&builder, call.getArgOperand(0)}});
    if (result) replace(call, result->value);
  }
  // mark_own_fma() has hidden the kernel's, so these are all from above.
  for (llvm::Instruction* instruction : find_all<llvm::IntrinsicInst>(item)) {
    auto& call = llvm::cast<llvm::IntrinsicInst>(*instruction);
    if (call.getIntrinsicID() != llvm::Intrinsic::fma) continue;
    call.setCalledFunction(llvm::Intrinsic::getOrInsertDeclaration(
        item.getParent(), llvm::Intrinsic::fmuladd, call.getType()));
  }
}

}  // namespace kiln::compiler::vulkan

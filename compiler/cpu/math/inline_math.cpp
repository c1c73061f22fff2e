#include "compiler/cpu/math/inline_math.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include <array>

#include "compiler/cpu/math/functions.hpp"
#include "compiler/passes/math_functions.hpp"

namespace kiln::compiler {
namespace {

using math::Real;

// A kernel with more calls keeps them all, since their bodies would take seconds to compile.
constexpr std::size_t kMostCalls = 256;

struct Body {
  llvm::StringRef name;
  Real (*unary)(Real) = nullptr;
  Real (*fast)(Real) = nullptr;
  Real (*binary)(Real, Real) = nullptr;
};

constexpr auto kBodies = std::to_array<Body>({
    {"acos", math::acos},
    {"acosh", math::acosh},
    {"asin", math::asin},
    {"asinh", math::asinh},
    {"atan", math::atan},
    {.name = "atan2", .binary = math::atan2},
    {"atanh", math::atanh},
    {"cbrt", math::cbrt},
    {"cos", math::cos, math::fast_cos},
    {"cosh", math::cosh},
    {"exp", math::exp},
    {"exp2", math::exp2},
    {"expm1", math::expm1},
    {.name = "hypot", .binary = math::hypot},
    {"log", math::log, math::fast_log},
    {"log10", math::log10},
    {"log1p", math::log1p},
    {"log2", math::log2},
    {.name = "pow", .binary = math::pow},
    {"sin", math::sin, math::fast_sin},
    {"sinh", math::sinh},
    {"tan", math::tan},
    {"tanh", math::tanh},
});

// Null for any other call, and for the rare path of a body that is already in line.
const Body* body_for(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  const bool single = call.getType()->isFloatTy();
  if (callee == nullptr || call.isNoBuiltin() || !(single || call.getType()->isDoubleTy())) {
    return nullptr;
  }
  llvm::StringRef name = callee->getName();
  if (callee->isIntrinsic()) {
    name = llvm::Intrinsic::getBaseName(callee->getIntrinsicID()).split('.').second;
  } else if (!is_math_function(*callee)) {
    return nullptr;
  } else if (single) {
    name = name.drop_back();
  }
  const auto* found = llvm::find_if(kBodies, [&](const Body& body) { return body.name == name; });
  return found == kBodies.end() ? nullptr : found;
}

}  // namespace

bool inline_math(llvm::Function& item) {
  std::vector<std::pair<llvm::CallInst*, const Body*>> calls;
  for (llvm::Instruction& instruction : llvm::instructions(item)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const Body* body = call != nullptr ? body_for(*call) : nullptr;
    if (body != nullptr) calls.emplace_back(call, body);
  }
  if (calls.size() > kMostCalls) return false;
  for (const auto& [call, body] : calls) {
    llvm::IRBuilder<> builder(call);
    const Real x{{&builder, call->getArgOperand(0)}};
    const auto unary = body->fast != nullptr && call->hasApproxFunc() ? body->fast : body->unary;
    const Real result =
        unary != nullptr ? unary(x) : body->binary(x, {{&builder, call->getArgOperand(1)}});
    call->replaceAllUsesWith(result.value);
    call->eraseFromParent();
  }
  return !calls.empty();
}

}  // namespace kiln::compiler

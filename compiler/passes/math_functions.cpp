#include "compiler/passes/math_functions.hpp"

#include <llvm/IR/Function.h>

#include <array>

namespace kiln::compiler {
namespace {

constexpr auto kFunctions = std::to_array<MathFunction>({
    {"acos", "xx"},     {"acosh", "xx"},      {"asin", "xx"},      {"asinh", "xx"},
    {"atan", "xx"},     {"atan2", "xxx"},     {"atanh", "xx"},     {"cbrt", "xx"},
    {"ceil", "xx"},     {"copysign", "xxx"},  {"cos", "xx"},       {"cosh", "xx"},
    {"erf", "xx"},      {"erfc", "xx"},       {"exp", "xx"},       {"exp10", "xx"},
    {"exp2", "xx"},     {"expm1", "xx"},      {"fabs", "xx"},      {"fdim", "xxx"},
    {"floor", "xx"},    {"fma", "xxxx"},      {"fmax", "xxx"},     {"fmin", "xxx"},
    {"fmod", "xxx"},    {"hypot", "xxx"},     {"ilogb", "ix"},     {"ldexp", "xxi"},
    {"lgamma", "xx"},   {"llrint", "lx"},     {"llround", "lx"},   {"log", "xx"},
    {"log10", "xx"},    {"log1p", "xx"},      {"log2", "xx"},      {"logb", "xx"},
    {"lrint", "lx"},    {"lround", "lx"},     {"nearbyint", "xx"}, {"nextafter", "xxx"},
    {"pow", "xxx"},     {"remainder", "xxx"}, {"rint", "xx"},      {"round", "xx"},
    {"scalbln", "xxl"}, {"scalbn", "xxi"},    {"sin", "xx"},       {"sinh", "xx"},
    {"sqrt", "xx"},     {"tan", "xx"},        {"tanh", "xx"},      {"tgamma", "xx"},
    {"trunc", "xx"},
});

bool has_type(const llvm::Function& function, std::string_view letters, bool single) {
  const llvm::FunctionType* type = function.getFunctionType();
  if (type->isVarArg() || type->getNumContainedTypes() != letters.size()) return false;
  return llvm::all_of(llvm::zip(type->subtypes(), letters), [&](const auto& pair) {
    const auto [given, letter] = pair;
    if (letter == 'x') return single ? given->isFloatTy() : given->isDoubleTy();
    return given->isIntegerTy(letter == 'i' ? 32 : 64);
  });
}

}  // namespace

std::span<const MathFunction> math_functions() { return kFunctions; }

bool is_math_function(const llvm::Function& function) {
  return function.isDeclaration() && llvm::any_of(kFunctions, [&](const MathFunction& known) {
           llvm::StringRef suffix = function.getName();
           return suffix.consume_front(known.name) && (suffix.empty() || suffix == "f") &&
                  has_type(function, known.type, suffix == "f");
         });
}

}  // namespace kiln::compiler

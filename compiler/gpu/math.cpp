#include "compiler/gpu/math.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>

#include <array>
#include <numbers>
#include <set>

#include "compiler/gpu/neutral_math.hpp"
#include "compiler/passes/math_functions.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

// The name in libm's double form of what a function computes; empty if it is no math function.
std::string_view math_name(const llvm::Function& function) {
  llvm::StringRef name = function.getName();
  if (function.isIntrinsic()) {
    name = intrinsic::getBaseName(function.getIntrinsicID()).split('.').second;
  } else if (!is_math_function(function)) {
    return {};
  } else if (function.getArg(0)->getType()->isFloatTy()) {
    name = name.drop_back();
  }
  const auto known = llvm::find_if(math_functions(), [&](const MathFunction& candidate) {
    return candidate.name == std::string_view(name);
  });
  return known == math_functions().end() ? std::string_view() : known->name;
}

std::string_view math_name(const Instruction& instruction) {
  if (instruction.getOpcode() == Instruction::FRem) return "fmod";
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call == nullptr ? std::string_view() : math_name(*call->getCalledFunction());
}

// What every GPU computes exactly without a library, or not_intrinsic.
intrinsic::ID exact_intrinsic(std::string_view name) {
  static constexpr auto kExact = std::to_array<std::pair<std::string_view, intrinsic::ID>>({
      {"ceil", intrinsic::ceil},      {"copysign", intrinsic::copysign},
      {"fabs", intrinsic::fabs},      {"floor", intrinsic::floor},
      {"fma", intrinsic::fma},        {"fmax", intrinsic::maxnum},
      {"fmin", intrinsic::minnum},    {"ldexp", intrinsic::ldexp},
      {"llrint", intrinsic::rint},    {"llround", intrinsic::round},
      {"lrint", intrinsic::rint},     {"lround", intrinsic::round},
      {"nearbyint", intrinsic::rint}, {"rint", intrinsic::rint},
      {"round", intrinsic::round},    {"scalbln", intrinsic::ldexp},
      {"scalbn", intrinsic::ldexp},   {"sqrt", intrinsic::sqrt},
      {"trunc", intrinsic::trunc},
  });
  const auto* found = llvm::find_if(kExact, [&](const auto& pair) { return pair.first == name; });
  return found == kExact.end() ? intrinsic::ID{intrinsic::not_intrinsic} : found->second;
}

Value* call_exact(llvm::IRBuilder<>& builder, intrinsic::ID id, std::vector<Value*> arguments,
                  llvm::Type* result) {
  llvm::Type* type = arguments[0]->getType();
  if (id == intrinsic::ldexp) {
    // Past this, every number overflows or vanishes.
    constexpr std::int64_t kFar = 1 << 16;
    Value* exponent = builder.CreateSExt(arguments[1], builder.getInt64Ty());
    exponent = builder.CreateBinaryIntrinsic(intrinsic::smin, exponent, builder.getInt64(kFar));
    exponent = builder.CreateBinaryIntrinsic(intrinsic::smax, exponent, builder.getInt64(-kFar));
    arguments[1] = builder.CreateTrunc(exponent, builder.getInt32Ty());
  }
  Value* value = builder.CreateIntrinsic(type, id, arguments);
  return result == type ? value : builder.CreateIntrinsic(result, intrinsic::fptosi_sat, {value});
}

// The libraries reduce huge angles exactly, in a local array that costs every thread registers and
// memory. This is as accurate up to 1e6, and stays within [-1, 1] beyond.
Value* fast_sine(llvm::IRBuilder<>& builder, Value* angle, unsigned quarter_turns) {
  builder.clearFastMathFlags();
  const auto number = [&](float value) { return llvm::ConstantFP::get(angle->getType(), value); };
  Value* quarters = builder.CreateUnaryIntrinsic(
      intrinsic::rint, builder.CreateFMul(angle, number(2 * std::numbers::inv_pi_v<float>)));
  Value* rest = angle;
  for (const float part_of_half_pi : {0x1.921fb6p0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F}) {
    rest = builder.CreateFMA(quarters, number(-part_of_half_pi), rest);
  }
  rest = builder.CreateSelect(
      builder.CreateFCmpOGT(builder.CreateUnaryIntrinsic(intrinsic::fabs, rest), number(1)),
      number(1), rest);
  Value* square = builder.CreateFMul(rest, rest);
  const auto taylor = [&](std::array<float, 4> factorials, Value* first) {
    Value* sum = number(1 / factorials[0]);
    for (const float factorial : llvm::drop_begin(factorials)) {
      sum = builder.CreateFMA(sum, square, number(1 / factorial));
    }
    return builder.CreateFMA(sum, builder.CreateFMul(square, first), first);
  };
  Value* sine = taylor({362880, -5040, 120, -6}, rest);
  Value* cosine = taylor({40320, -720, 24, -2}, number(1));

  Value* quadrant =
      builder.CreateAdd(builder.CreateFreeze(builder.CreateFPToSI(quarters, builder.getInt32Ty())),
                        builder.getInt32(quarter_turns));
  const auto has_bit = [&](unsigned bit) {
    return builder.CreateIsNotNull(builder.CreateAnd(quadrant, bit));
  };
  Value* size = builder.CreateSelect(has_bit(1), cosine, sine);
  return builder.CreateSelect(has_bit(2), builder.CreateFNeg(size), size);
}

const char* vendors_choice(GpuVendor vendor) {
  if (vendor == GpuVendor::any) return "";
  return vendor == GpuVendor::nvidia ? "the CUDA Toolkit or " : "ROCm's device libraries or ";
}

// libdevice, ocml or libclc, told apart by the names that they define.
class MathLibrary {
 public:
  MathLibrary(llvm::Module& user, GpuVendor vendor, std::string_view first_need)
      : vendor_(vendor), path_(find_gpu_math(vendor)) {
    if (path_.empty()) {
      fail(ErrorCode::unsupported,
           "a kernel calls '{}', and there is no math library for this GPU. Install {}libclc, "
           "or name a library's bitcode file in {}",
           first_need, vendors_choice(vendor), gpu_math_variable(vendor));
    }
    auto file = llvm::MemoryBuffer::getFile(path_, false, false);
    if (!file) refuse_library(file.getError().message());
    auto loaded = llvm::getOwningLazyBitcodeModule(std::move(*file), user.getContext());
    if (!loaded) refuse_library(llvm::toString(loaded.takeError()));
    module_ = std::move(*loaded);
    if (module_->getTargetTriple().getArch() != user.getTargetTriple().getArch()) {
      refuse_library(fmt::format("it is for '{}'", module_->getTargetTriple().str()));
    }
    if (vendor == GpuVendor::any && !is_neutral()) refuse_library("it is not libclc");
    module_->setTargetTriple(user.getTargetTriple());
    module_->setDataLayout(user.getDataLayout());
  }

  std::string symbol_for(std::string_view name, llvm::FunctionType* type) const {
    const bool single = type->getParamType(0)->isFloatTy();
    const std::string letters(type->getNumParams(), single ? 'f' : 'd');
    for (const std::string& symbol : {fmt::format("__nv_{}{}", name, single ? "f" : ""),
                                      fmt::format("__ocml_{}_f{}", name, single ? 32 : 64),
                                      fmt::format("_Z{}{}{}", name.size(), name, letters)}) {
      const llvm::Function* function = module_->getFunction(symbol);
      if (function != nullptr && !function->isDeclaration() &&
          function->getFunctionType() == type) {
        return symbol;
      }
    }
    refuse_library(fmt::format("it has no '{}{}'", name, single ? "f" : ""));
  }

  bool is_neutral() const { return module_->getFunction("_Z3sinf") != nullptr; }

  void link_into(llvm::Module& user) {
    const bool neutral = is_neutral();
    if (llvm::Error error = module_->materializeMetadata()) {
      refuse_library(llvm::toString(std::move(error)));
    }
    // Its flags would clash with ours, and its OpenCL version would reach the image.
    for (llvm::NamedMDNode& node : llvm::make_early_inc_range(module_->named_metadata())) {
      module_->eraseNamedMetadata(&node);
    }
    std::set<const llvm::GlobalValue*> own;
    for (const llvm::GlobalValue& global : user.global_values()) {
      if (!global.isDeclaration()) own.insert(&global);
    }
    if (llvm::Linker::linkModules(user, std::move(module_), llvm::Linker::LinkOnlyNeeded)) {
      refuse_library("it cannot be linked");
    }
    for (llvm::GlobalObject& global : user.global_objects()) {
      if (global.isDeclaration() || own.contains(&global)) continue;
      global.setComdat(nullptr);
      global.setLinkage(llvm::GlobalValue::InternalLinkage);
      if (auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
        mark_for_inlining(*function);
        if (neutral) saturate_conversions(*function);
      }
    }
  }

 private:
  static void mark_for_inlining(llvm::Function& function) {
    function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
    function.addFnAttr(llvm::Attribute::AlwaysInline);
    for (Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call != nullptr) call->removeFnAttr(llvm::Attribute::NoInline);
    }
  }

  [[noreturn]] void refuse_library(const std::string& reason) const {
    fail(ErrorCode::unsupported,
         "'{}' cannot serve as the GPU's math library: {}. Name another in {}", path_, reason,
         gpu_math_variable(vendor_));
  }

  GpuVendor vendor_;
  std::string path_;
  std::unique_ptr<llvm::Module> module_;
};

// Calls the library, and mends what AMD's or libclc gets wrong.
Value* call_library(llvm::IRBuilder<>& builder, const MathLibrary& library, GpuVendor vendor,
                    std::string_view name, const std::vector<Value*>& arguments,
                    llvm::Type* result) {
  Value* x = arguments[0];
  const bool mends = vendor == GpuVendor::amd;
  if (mends && name == "tgamma" && result->isFloatTy()) {  // In float, it is off by 20 ULP.
    llvm::Type* wide = builder.getDoubleTy();
    return builder.CreateFPTrunc(
        call_library(builder, library, vendor, name, {builder.CreateFPExt(x, wide)}, wide), result);
  }
  const auto call = [&](std::string_view callee, const std::vector<Value*>& values) -> Value* {
    const std::vector<llvm::Type*> types(values.size(), values[0]->getType());
    auto* type = llvm::FunctionType::get(result->isIntegerTy() ? result : types[0], types, false);
    llvm::Module& module = *builder.GetInsertBlock()->getModule();
    return builder.CreateCall(module.getOrInsertFunction(library.symbol_for(callee, type), type),
                              values);
  };
  Value* value =
      library.is_neutral() ? replace_neutral_math(builder, name, arguments, call) : nullptr;
  if (value == nullptr) value = call(name, arguments);
  if (!mends || builder.getFastMathFlags().noSignedZeros()) return value;

  // These lose the sign of a zero.
  if (name == "expm1" || name == "log1p") {
    return builder.CreateBinaryIntrinsic(intrinsic::copysign, value, x);
  }
  if (name == "nextafter") {
    Value* from_zero = builder.CreateFCmpOEQ(x, llvm::ConstantFP::getZero(result));
    return builder.CreateBinaryIntrinsic(intrinsic::copysign, value,
                                         builder.CreateSelect(from_zero, arguments[1], x));
  }
  return value;
}

}  // namespace

void link_gpu_math(llvm::Module& module, const GpuShim& shim) {
  std::vector<std::pair<Instruction*, std::string_view>> uses;
  for (llvm::Function& function : module) {
    for (Instruction& instruction : llvm::instructions(function)) {
      const std::string_view name = math_name(instruction);
      if (!name.empty()) uses.emplace_back(&instruction, name);
    }
  }
  std::optional<MathLibrary> library;
  for (const auto& [use, name] : uses) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(use);
    const auto operands = call != nullptr ? call->args() : use->operands();
    const std::vector<Value*> arguments(operands.begin(), operands.end());
    llvm::IRBuilder<> builder(use);
    if (llvm::isa<llvm::FPMathOperator>(use)) builder.setFastMathFlags(use->getFastMathFlags());
    if (const intrinsic::ID exact = exact_intrinsic(name); exact != intrinsic::not_intrinsic) {
      use->replaceAllUsesWith(call_exact(builder, exact, arguments, use->getType()));
    } else if ((name == "sin" || name == "cos") && use->getType()->isFloatTy() &&
               use->hasApproxFunc()) {
      use->replaceAllUsesWith(fast_sine(builder, arguments[0], name == "cos" ? 1 : 0));
    } else {
      if (!library) library.emplace(module, shim.vendor(), name);
      use->replaceAllUsesWith(
          call_library(builder, *library, shim.vendor(), name, arguments, use->getType()));
    }
    use->eraseFromParent();
  }
  if (!library) return;
  library->link_into(module);
  shim.configure_math(module);
}

void check_all_resolved(const llvm::Module& module, const GpuShim& shim) {
  for (const llvm::GlobalObject& global : module.global_objects()) {
    if (!global.isDeclaration() || global.use_empty()) continue;
    const auto* function = llvm::dyn_cast<llvm::Function>(&global);
    if (function != nullptr && function->isIntrinsic()) {
      const std::string_view name = math_name(*function);
      if (name.empty() || exact_intrinsic(name) != intrinsic::not_intrinsic) continue;
      // AMD's libraries build on these, which LLVM expands for float.
      if (shim.vendor() == GpuVendor::amd && function->getReturnType()->isFloatTy() &&
          (name.starts_with("exp") || name.starts_with("log"))) {
        continue;
      }
    }
    fail(ErrorCode::unsupported, "the math library '{}' needs '{}', which this GPU lacks",
         find_gpu_math(shim.vendor()), global.getName().str());
  }
}

}  // namespace kiln::compiler

#include "compiler/passes/legality.hpp"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>

#include "compiler/diagnostics.hpp"
#include "compiler/groups/barriers.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/field_marks.hpp"
#include "compiler/passes/guards.hpp"
#include "compiler/passes/math_functions.hpp"
#include "image/cpu_abi.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

using llvm::Instruction;

// An allow-list, because a back end ends the process on an intrinsic that it cannot select.
bool is_portable(llvm::Intrinsic::ID intrinsic) {
  using enum llvm::Intrinsic::IndependentIntrinsics;
  // clang-format off
  static constexpr auto kPortable = std::to_array<llvm::Intrinsic::ID>({
      abs, smin, smax, umin, umax, scmp, ucmp, bitreverse, bswap, ctlz, cttz, ctpop, fshl, fshr,
      sadd_sat, uadd_sat, ssub_sat, usub_sat, sadd_with_overflow, uadd_with_overflow,
      ssub_with_overflow, usub_with_overflow, smul_with_overflow, umul_with_overflow,
      acos, asin, atan, atan2, ceil, copysign, cos, cosh, exp, exp10, exp2, fabs, floor, fma,
      fmuladd, frexp, is_fpclass, ldexp, llrint, llround, log, log10, log2, lrint, lround, maximum,
      maximumnum, maxnum, minimum, minimumnum, minnum, nearbyint, pow, rint, round, roundeven, sin,
      sinh, sqrt, tan, tanh, trunc, fptosi_sat, fptoui_sat,
      memcpy, memmove, memset, lifetime_start, lifetime_end, invariant_start, invariant_end,
      assume, expect, expect_with_probability, is_constant, experimental_noalias_scope_decl,
      trap, debugtrap, ubsantrap});
  // clang-format on
  return llvm::is_contained(kPortable, intrinsic);
}

// Clang moves wide bit-fields and small structs as wide integers, but never computes in them.
bool only_moves_bits(const Instruction& instruction) {
  return instruction.isBitwiseLogicOp() || instruction.isShift() ||
         (llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::TruncInst, llvm::ZExtInst>(
              instruction) &&
          !instruction.isAtomic());
}

void check_type(const Instruction& instruction, const llvm::Type* type) {
  constexpr unsigned kWidestMove = 512;
  if (type->isStructTy() || type->isArrayTy()) {
    for (const llvm::Type* inner : type->subtypes()) check_type(instruction, inner);
    return;
  }
  const bool allowed =
      type->isIntegerTy()
          ? type->getIntegerBitWidth() <= (only_moves_bits(instruction) ? kWidestMove : 64)
          : type->isVoidTy() || type->isLabelTy() || type->isMetadataTy() || type->isFloatTy() ||
                type->isDoubleTy() || (type->isPointerTy() && type->getPointerAddressSpace() == 0);
  if (allowed) return;
  std::string name;
  llvm::raw_string_ostream(name) << *type;
  refuse(instruction, fmt::format("type '{}' is not supported in kernels; they compute in float, "
                                  "double and integers of up to 64 bits",
                                  name));
}

void check_atomic(const Instruction& instruction) {
  const llvm::Type* type = instruction.getAccessType();
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
  llvm::Align alignment;
  if (update != nullptr) {
    alignment = update->getAlign();
  } else if (swap != nullptr) {
    alignment = swap->getAlign();
  } else if (type != nullptr) {
    alignment = llvm::getLoadStoreAlignment(&instruction);
  } else {
    return;  // A fence.
  }
  const std::uint64_t bytes = type->getScalarSizeInBits() / 8;
  if ((bytes != 4 && bytes != 8) || alignment.value() < bytes) {
    refuse(instruction, "an atomic operation needs an aligned 32- or 64-bit number");
  }
}

void check_call(const llvm::CallBase& call) {
  if (call.isInlineAsm()) refuse(call, "inline assembly is not supported in kernels");
  if (!llvm::isa<llvm::CallInst>(call)) refuse(call, "exceptions are not supported in kernels");
  const auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  if (callee == nullptr) return;
  const llvm::Intrinsic::ID intrinsic = callee->getIntrinsicID();
  if (intrinsic == llvm::Intrinsic::stacksave) {
    refuse(call, "a local array sized at run time is not supported in kernels");
  }
  const std::string name = readable_name(callee->getName());
  if (callee->isIntrinsic() && !is_portable(intrinsic)) {
    refuse(call, fmt::format("builtin '{}' is not supported in kernels", name));
  }
  const bool is_long = intrinsic == llvm::Intrinsic::lrint || intrinsic == llvm::Intrinsic::lround;
  if (is_long || intrinsic == llvm::Intrinsic::llrint || intrinsic == llvm::Intrinsic::llround) {
    if (!call.getType()->isIntegerTy(64) && !(is_long && call.getType()->isIntegerTy(32))) {
      refuse(call, fmt::format("builtin '{}' must return the type that it does in C", name));
    }
  }
  if (callee->getFunctionType() != call.getFunctionType()) {
    refuse(call, fmt::format("this call does not match the type of '{}'", name));
  }
  if (callee->isVarArg() && !callee->isDeclaration()) {
    refuse(call, fmt::format("'{}' takes '...', which is not supported in kernels", name));
  }
  if (call.isMustTailCall() || (call.hasOperandBundles() && intrinsic != llvm::Intrinsic::assume)) {
    refuse(call, "a forced tail call or an operand bundle is not supported in kernels");
  }
}

void check_address(const Instruction& user, const llvm::Value& value) {
  const auto* step = llvm::dyn_cast<llvm::GEPOperator>(&value);
  if (llvm::isa<llvm::ConstantPtrAuth>(value) ||
      (step != nullptr && step->getSourceElementType()->isScalableTy())) {
    refuse(user, "signed pointers and scalable vectors are not supported in kernels");
  }
}

void check_instruction(const Instruction& instruction) {
  check_address(instruction, instruction);
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) check_call(*call);
  const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
  if (local != nullptr && (!local->isStaticAlloca() || local->getAllocatedType()->isScalableTy())) {
    refuse(instruction, "a local array sized at run time is not supported in kernels");
  }
  if (instruction.isEHPad() ||
      llvm::isa<llvm::IndirectBrInst, llvm::VAArgInst, llvm::ResumeInst>(instruction)) {
    refuse(instruction,
           fmt::format("'{}' is not supported in kernels", instruction.getOpcodeName()));
  }
  check_type(instruction, instruction.getType());
  for (const llvm::Value* operand : instruction.operands()) {
    check_type(instruction, operand->getType());
    if (llvm::isa<llvm::BlockAddress>(operand)) {
      refuse(instruction, "a label's address is not supported in kernels");
    }
  }
  if (instruction.isAtomic()) check_atomic(instruction);
}

void check_remaining_call(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr) {
    refuse(call,
           "an indirect call, through a function pointer or a virtual function, is not supported "
           "in kernels");
  }
  check_call(call);
  const llvm::StringRef symbol = callee->getName();
  if (callee->isIntrinsic() || is_math_function(*callee) || symbol == kFailFunction ||
      symbol == kPrintFunction || is_cell_mark(call) || is_answer_mark(call) || is_barrier(call)) {
    return;
  }
  const std::string name = readable_name(symbol);
  if (name.starts_with("operator new") || name.starts_with("operator delete") || name == "malloc") {
    refuse(call, fmt::format("kernels cannot allocate memory, so '{}' is not supported", name));
  }
  refuse(call, fmt::format("function '{}' is called but not defined", name));
}

void check_constant(const Instruction& user, llvm::Constant& constant,
                    llvm::SmallPtrSetImpl<const llvm::Constant*>& seen) {
  constexpr std::uint64_t kLargestTable = std::uint64_t{64} << 20U;
  if (llvm::isa<llvm::ConstantData>(constant) || !seen.insert(&constant).second) return;
  check_address(user, constant);
  const std::string name = readable_name(constant.getName());
  if (auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&constant)) {
    if (!global->hasInitializer()) {
      refuse(user, fmt::format("variable '{}' is used but not defined", name));
    }
    llvm::GlobalStatus status;
    if (!global->isConstant() && (llvm::GlobalStatus::analyzeGlobal(global, status) ||
                                  status.StoredType != llvm::GlobalStatus::NotStored)) {
      refuse(user, fmt::format("global variable '{}' is not supported in kernels, since it is set "
                               "at run time; make it constexpr, or pass it as an argument",
                               name));
    }
    if (user.getDataLayout().getTypeAllocSize(global->getValueType()) > kLargestTable ||
        global->getAddressSpace() != 0) {
      refuse(user, fmt::format("constant '{}' is over 64 MiB, or in another address space", name));
    }
    global->setConstant(true);
    global->setThreadLocal(false);
    global->setExternallyInitialized(false);
    global->setSection("");
  } else if (llvm::isa<llvm::GlobalValue, llvm::BlockAddress>(constant)) {
    refuse(user, fmt::format("the address of '{}' cannot be kept in kernels, which have no "
                             "indirect call or virtual function",
                             name));
  }
  for (llvm::Value* operand : constant.operands()) {
    check_constant(user, *llvm::cast<llvm::Constant>(operand), seen);
  }
}

// An alloca has no line of its own, but its first use is its declaration.
const Instruction& declaration_of(const llvm::AllocaInst& local) {
  for (const Instruction& instruction : llvm::instructions(local.getFunction())) {
    if (llvm::is_contained(instruction.operands(), &local) && user_line(instruction).line != 0) {
      return instruction;
    }
  }
  return local;
}

void check_locals(const llvm::Function& item) {
  std::uint64_t total = 0;
  std::uint64_t most = 0;
  const llvm::AllocaInst* largest = nullptr;
  for (const Instruction& instruction : llvm::instructions(item)) {
    const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (local == nullptr) continue;
    const std::optional<llvm::TypeSize> size = local->getAllocationSize(item.getDataLayout());
    const std::uint64_t bytes =
        std::max(size ? size->getFixedValue() : UINT64_MAX, local->getAlign().value());
    total = llvm::SaturatingAdd(total, bytes);
    if (bytes > most) std::tie(most, largest) = std::pair(bytes, local);
  }
  if (total > device_abi::kMaxLocalBytes) {
    refuse(declaration_of(*largest),
           fmt::format("a local array of {} bytes is too large: the kernel's locals take {} bytes, "
                       "and the limit is {}",
                       most, total, device_abi::kMaxLocalBytes));
  }
}

}  // namespace

void check_module(const llvm::Module& module) {
  // A definition would be inlined in place of each check's report, and the item would run on.
  for (const char* name : {kSourceFailFunction, kSourcePrintFunction}) {
    const llvm::GlobalValue* report = module.getNamedValue(name);
    if (report != nullptr && !report->isDeclaration()) {
      fail(ErrorCode::compile_failed, "{}: error: '{}' is Kiln's to define; only declare it",
           module.getSourceFileName(), name);
    }
  }
  if (!module.getModuleInlineAsm().empty()) {
    fail(ErrorCode::compile_failed,
         "{}: error: inline assembly is not supported in kernels, at file scope either",
         module.getSourceFileName());
  }
}

void check_instructions(const llvm::Function& function) {
  for (const Instruction& instruction : llvm::instructions(function)) {
    check_instruction(instruction);
  }
}

void check_item(llvm::Function& item) {
  for (const Instruction& instruction : llvm::instructions(item)) {
    if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction))
      check_remaining_call(*call);
  }
  llvm::SmallPtrSet<const llvm::Constant*, 16> seen;
  for (Instruction& instruction : llvm::instructions(item)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    for (llvm::Value* operand : call != nullptr ? call->args() : instruction.operands()) {
      if (auto* constant = llvm::dyn_cast<llvm::Constant>(operand)) {
        check_constant(instruction, *constant, seen);
      }
    }
  }
  check_locals(item);
}

}  // namespace kiln::compiler

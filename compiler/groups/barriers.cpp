#include "compiler/groups/barriers.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <kiln/kernel/abi.hpp>

#include "compiler/diagnostics.hpp"
#include "compiler/item.hpp"

namespace kiln::compiler {
namespace {

using llvm::Value;

constexpr const char* kSourceBarrier = "__kiln_group_barrier";
constexpr const char* kSourceCombine = "__kiln_group_combine";
// void (i32 site), or with a suffix {T, T} (i32 site, i32 combination, T value).
constexpr const char* kBarrier = "kiln.barrier";

Slot reduction_of(const Value* code) {
  using device_abi::Combination;
  const Combination how = Combination::of(llvm::cast<llvm::ConstantInt>(code)->getZExtValue());
  const TypeKind integer = how.is_signed ? TypeKind::signed_int : TypeKind::unsigned_int;
  const ParameterKind extreme =
      how.kind == Combination::min ? ParameterKind::min : ParameterKind::max;
  return {
      .kind = how.kind == Combination::sum ? ParameterKind::sum : extreme,
      .element = {DataType::scalar(how.is_float ? TypeKind::floating : integer, how.bytes), {}}};
}

Value* add_barrier(llvm::IRBuilder<>& builder, const std::string& name, llvm::Type* result,
                   llvm::ArrayRef<Value*> operands) {
  std::vector<llvm::Type*> types;
  for (const Value* operand : operands) types.push_back(operand->getType());
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(result, types, false));
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setConvergent();
  function->setDoesNotThrow();
  function->addFnAttr(llvm::Attribute::NoMerge);  // Its site must stay a constant.
  return builder.CreateCall(callee, operands);
}

void add_combination(llvm::IRBuilder<>& builder, llvm::CallInst& call, Value* site) {
  llvm::Type* pointer = builder.getPtrTy();
  if (call.getFunctionType() !=
          llvm::FunctionType::get(builder.getVoidTy(),
                                  {builder.getInt32Ty(), pointer, pointer, pointer}, false) ||
      !llvm::isa<llvm::ConstantInt>(call.getArgOperand(0))) {
    refuse(call, std::string("'") + kSourceCombine + "' is for kiln::Group alone to call");
  }
  Value* how = call.getArgOperand(0);
  const DataType number = reduction_of(how).element.scalar;
  llvm::Type* type = scalar_type(builder.getContext(), number);
  Value* results = add_barrier(builder, std::string(kBarrier) + "." + number.to_string(),
                               llvm::StructType::get(type, type),
                               {site, how, builder.CreateLoad(type, call.getArgOperand(1))});
  builder.CreateStore(builder.CreateExtractValue(results, kBeforeResult), call.getArgOperand(2));
  builder.CreateStore(builder.CreateExtractValue(results, kTotalResult), call.getArgOperand(3));
}

}  // namespace

bool is_barrier(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(kBarrier);
}

std::uint32_t site_of(const llvm::Instruction& barrier) {
  return llvm::cast<llvm::ConstantInt>(barrier.getOperand(0))->getZExtValue();
}

std::optional<Slot> combination_of(const llvm::Instruction& barrier) {
  if (barrier.getType()->isVoidTy()) return std::nullopt;
  return reduction_of(barrier.getOperand(1));
}

void extract_barriers(llvm::Function& item, std::vector<Site>& sites) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr) continue;
    const llvm::StringRef callee = call->getCalledOperand()->getName();
    if (callee != kSourceCombine && (callee != kSourceBarrier || !call->use_empty())) continue;

    const SourceLine at = user_line(*call);
    const Site site{at.file, at.line, "only part of the group reached this barrier", ""};
    const auto number = static_cast<std::size_t>(llvm::find(sites, site) - sites.begin());
    if (number == sites.size()) sites.push_back(site);
    llvm::IRBuilder<> builder(call);
    if (callee == kSourceCombine) {
      add_combination(builder, *call, builder.getInt32(number));
    } else {
      add_barrier(builder, kBarrier, builder.getVoidTy(), builder.getInt32(number));
    }
    call->eraseFromParent();
  }
}

}  // namespace kiln::compiler

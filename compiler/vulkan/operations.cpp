#include "compiler/vulkan/operations.hpp"

#include <llvm/IR/Module.h>

namespace kiln::compiler::vulkan {
namespace {

constexpr const char* kOperationAttribute = "kiln.operation";
constexpr const char* kNumberAttribute = "kiln.number";

void describe_effects(llvm::Function& function, Operation operation) {
  function.setDoesNotThrow();
  function.setWillReturn();
  if (operation == Operation::barrier || operation == Operation::subgroup) function.setConvergent();
  if (operation == Operation::barrier) return;
  if (operation == Operation::array_load || operation == Operation::array_store ||
      operation == Operation::array_atomic || operation == Operation::subgroup) {
    function.setOnlyAccessesInaccessibleMemory();
    if (operation == Operation::array_load) function.setOnlyReadsMemory();
  } else {
    function.setDoesNotAccessMemory();
    function.setSpeculatable();
  }
}

}  // namespace

// The number is part of the name. As an operand, LLVM could merge two calls and make it a variable.
llvm::CallInst* emit(llvm::IRBuilder<>& builder, Operation operation, std::uint32_t number,
                     llvm::Type* result, llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  std::string name;
  llvm::raw_string_ostream(name) << "kiln.spirv." << static_cast<int>(operation) << '.' << number
                                 << '.' << *result;
  if (operation == Operation::array_store)
    llvm::raw_string_ostream(name) << *operands[1]->getType();
  llvm::Function* function = module.getFunction(name);
  if (function == nullptr) {
    llvm::SmallVector<llvm::Type*> types;
    for (const llvm::Value* operand : operands) types.push_back(operand->getType());
    function = llvm::Function::Create(llvm::FunctionType::get(result, types, false),
                                      llvm::GlobalValue::ExternalLinkage, name, module);
    function->addFnAttr(kOperationAttribute, std::to_string(static_cast<int>(operation)));
    function->addFnAttr(kNumberAttribute, std::to_string(number));
    describe_effects(*function, operation);
  }
  return builder.CreateCall(function, operands);
}

std::optional<OperationCall> operation_of(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function* function = call == nullptr ? nullptr : call->getCalledFunction();
  if (function == nullptr || !function->hasFnAttribute(kOperationAttribute)) return std::nullopt;
  return OperationCall{
      static_cast<Operation>(function->getFnAttributeAsParsedInteger(kOperationAttribute)),
      static_cast<std::uint32_t>(function->getFnAttributeAsParsedInteger(kNumberAttribute))};
}

llvm::CallInst* emit_double_word(llvm::IRBuilder<>& builder, std::uint32_t word, llvm::Type* type) {
  llvm::Value* low = emit(builder, Operation::word, word, builder.getInt32Ty());
  llvm::Value* high = emit(builder, Operation::word, word + 1, builder.getInt32Ty());
  return emit(builder, Operation::join, 0, type, {low, high});
}

}  // namespace kiln::compiler::vulkan

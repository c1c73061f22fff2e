#include "compiler/item.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Module.h>

namespace kiln::compiler {

std::string item_symbol(const std::string& kernel) { return "kiln.item." + kernel; }

bool passed_directly(const Slot& slot) {
  return (slot.kind == ParameterKind::value || slot.kind == ParameterKind::constant) &&
         slot.element.shape.rank() == 0 && slot.element.scalar.kind != TypeKind::structure;
}

unsigned parameter_count(const Slot& slot) {
  if (slot.kind == ParameterKind::field) return kFieldWords;
  return 1 + (2 * static_cast<unsigned>(slot.rank));
}

GroupParameters::GroupParameters(const Signature& signature) : first(signature.index_rank) {
  for (const Slot& slot : lay_out_arguments(signature).slots) first += parameter_count(slot);
  id = first + signature.index_rank;
  end = id + signature.index_rank;
  shared = end + signature.index_rank;
}

llvm::Type* scalar_type(llvm::LLVMContext& context, const DataType& type) {
  if (type.kind != TypeKind::floating) return llvm::Type::getIntNTy(context, type.size * 8);
  return type.size == 4 ? llvm::Type::getFloatTy(context) : llvm::Type::getDoubleTy(context);
}

llvm::FunctionType* item_type(llvm::LLVMContext& context, const Signature& signature) {
  llvm::Type* word = llvm::Type::getInt64Ty(context);
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  std::vector<llvm::Type*> types(signature.index_rank, word);
  for (const Slot& slot : lay_out_arguments(signature).slots) {
    types.push_back(passed_directly(slot) ? scalar_type(context, slot.element.scalar) : pointer);
    types.insert(types.end(), parameter_count(slot) - 1,
                 slot.kind == ParameterKind::field ? pointer : word);
  }
  if (signature.result) types.push_back(pointer);
  types.insert(types.end(), std::size_t{3} * signature.group.rank(), word);
  types.insert(types.end(), signature.shared_bytes.size(), pointer);
  return llvm::FunctionType::get(llvm::Type::getVoidTy(context), types, false);
}

llvm::Function& add_parameters(llvm::Function& function, llvm::ArrayRef<llvm::Type*> added) {
  std::vector<llvm::Type*> types = function.getFunctionType()->params().vec();
  llvm::append_range(types, added);
  auto* wider =
      llvm::Function::Create(llvm::FunctionType::get(function.getReturnType(), types, false),
                             function.getLinkage(), "", function.getParent());
  wider->takeName(&function);
  wider->setAttributes(function.getAttributes());
  wider->copyMetadata(&function, 0);
  wider->splice(wider->begin(), &function);
  for (llvm::Argument& parameter : function.args()) {
    parameter.replaceAllUsesWith(wider->getArg(parameter.getArgNo()));
  }
  function.eraseFromParent();
  return *wider;
}

llvm::Function* start_function(llvm::IRBuilder<>& builder, llvm::Module& module,
                               llvm::FunctionType* type, const std::string& name) {
  auto* function = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
  builder.SetCurrentDebugLocation({});
  if (module.debug_compile_units().empty()) return function;

  llvm::DICompileUnit* unit = *module.debug_compile_units_begin();
  llvm::DIBuilder lines(module, true, unit);
  llvm::DISubprogram* scope =
      lines.createFunction(unit->getFile(), name, "", unit->getFile(), 0,
                           lines.createSubroutineType(lines.getOrCreateTypeArray({})), 0,
                           llvm::DINode::FlagArtificial, llvm::DISubprogram::SPFlagDefinition);
  lines.finalizeSubprogram(scope);
  function->setSubprogram(scope);
  builder.SetCurrentDebugLocation(llvm::DILocation::get(module.getContext(), 0, 0, scope));
  return function;
}

}  // namespace kiln::compiler

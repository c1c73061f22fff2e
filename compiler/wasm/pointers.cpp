#include "compiler/wasm/pointers.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace kiln::compiler {
namespace {

using llvm::Constant;
using llvm::Type;
using llvm::Value;

bool holds_pointer(const Type* type) {
  return type->isPointerTy() || llvm::any_of(type->subtypes(), holds_pointer);
}

class Rewriter {
 public:
  explicit Rewriter(llvm::Module& module)
      : layout_(module.getDataLayout()), builder_(module.getContext()) {}

  void rewrite(llvm::GlobalVariable& table) {
    if (!holds_pointer(table.getValueType()) && !holds_address(*table.getInitializer())) return;
    table.setAlignment(layout_.getPreferredAlign(&table));
    std::vector<Constant*> pieces;
    append_pieces(table.getInitializer(), pieces);
    table.replaceInitializer(llvm::ConstantStruct::getAnon(table.getContext(), pieces, true));
  }

  void rewrite(llvm::Instruction& instruction) {
    for (llvm::Use& operand : instruction.operands()) {
      if (auto* constant = llvm::dyn_cast<Constant>(operand)) operand = in_bytes(constant);
    }
    builder_.SetInsertPoint(&instruction);
    Value* replacement = replacement_for(instruction);
    if (replacement == nullptr) return;
    if (!instruction.use_empty()) instruction.replaceAllUsesWith(replacement);
    instruction.eraseFromParent();
  }

 private:
  static bool holds_address(const Constant& constant) {
    return llvm::isa<llvm::GlobalValue>(constant) ||
           llvm::any_of(constant.operand_values(), [](const Value* part) {
             return holds_address(*llvm::cast<Constant>(part));
           });
  }

  Type* bytes(std::uint64_t count) { return llvm::ArrayType::get(builder_.getInt8Ty(), count); }
  Type* as_words(const Type* pointers) { return pointers->getWithNewType(builder_.getInt64Ty()); }

  static unsigned member_count(const Type* aggregate) {
    return aggregate->isStructTy() ? aggregate->getStructNumElements()
                                   : aggregate->getArrayNumElements();
  }

  std::uint64_t offset_of(Type* aggregate, unsigned member) {
    return layout_.getIndexedOffsetInType(aggregate,
                                          {builder_.getInt32(0), builder_.getInt32(member)});
  }

  // The same constant, with its steps from an address counted in bytes.
  Constant* in_bytes(Constant* constant) {
    if (!llvm::isa<llvm::ConstantExpr, llvm::ConstantVector>(constant)) return constant;
    llvm::APInt offset(64, 0);
    if (auto* step = llvm::dyn_cast<llvm::GEPOperator>(constant);
        step != nullptr && step->accumulateConstantOffset(layout_, offset)) {
      return llvm::ConstantExpr::getGetElementPtr(
          builder_.getInt8Ty(), in_bytes(llvm::cast<Constant>(step->getPointerOperand())),
          builder_.getInt(offset));
    }
    std::vector<Constant*> parts;
    for (Value* part : constant->operand_values()) {
      parts.push_back(in_bytes(llvm::cast<Constant>(part)));
    }
    const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(constant);
    return expression != nullptr ? expression->getWithOperands(parts)
                                 : llvm::ConstantVector::get(parts);
  }

  // Pieces that fill the constant's bytes, with no padding between them.
  void append_pieces(Constant* constant, std::vector<Constant*>& pieces) {
    Type* type = constant->getType();
    const auto* number = llvm::dyn_cast<llvm::PtrToIntOperator>(constant);
    if (type->isPointerTy() || (number != nullptr && type->isIntegerTy(64))) {
      pieces.push_back(
          in_bytes(number != nullptr ? llvm::cast<Constant>(number->getOperand(0)) : constant));
      pieces.push_back(builder_.getInt32(0));
      return;
    }
    if (!type->isAggregateType() || (!holds_pointer(type) && !holds_address(*constant))) {
      pieces.push_back(in_bytes(constant));
      return;
    }
    const unsigned count = member_count(type);
    for (unsigned i = 0; i < count; ++i) {
      Constant* member = constant->getAggregateElement(i);
      append_pieces(member, pieces);
      const std::uint64_t next =
          i + 1 < count ? offset_of(type, i + 1) : layout_.getTypeAllocSize(type).getFixedValue();
      const std::uint64_t end = offset_of(type, i) + layout_.getTypeAllocSize(member->getType());
      if (next > end) pieces.push_back(Constant::getNullValue(bytes(next - end)));
    }
  }

  Value* at_member(Value* address, Type* aggregate, unsigned member) {
    return builder_.CreatePtrAdd(address, builder_.getInt64(offset_of(aggregate, member)));
  }

  Value* load(Type* type, Value* address, llvm::Align alignment) {
    if (!holds_pointer(type) || type->isPointerTy()) {
      return builder_.CreateAlignedLoad(type, address, alignment);
    }
    if (type->isVectorTy()) {
      return builder_.CreateIntToPtr(load(as_words(type), address, alignment), type);
    }
    Value* whole = llvm::PoisonValue::get(type);
    for (unsigned i = 0; i < member_count(type); ++i) {
      Value* member =
          load(llvm::ExtractValueInst::getIndexedType(type, i), at_member(address, type, i),
               llvm::commonAlignment(alignment, offset_of(type, i)));
      whole = builder_.CreateInsertValue(whole, member, i);
    }
    return whole;
  }

  Value* store(Value* value, Value* address, llvm::Align alignment) {
    Type* type = value->getType();
    if (type->isPtrOrPtrVectorTy()) value = builder_.CreatePtrToInt(value, as_words(type));
    if (!holds_pointer(value->getType())) {
      return builder_.CreateAlignedStore(value, address, alignment);
    }
    Value* last = nullptr;
    for (unsigned i = 0; i < member_count(type); ++i) {
      last = store(builder_.CreateExtractValue(value, i), at_member(address, type, i),
                   llvm::commonAlignment(alignment, offset_of(type, i)));
    }
    return last;
  }

  // Null for an instruction that stays.
  Value* replacement_for(llvm::Instruction& instruction) {
    Type* type = instruction.getType();
    if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      local->setAllocatedType(holds_pointer(local->getAllocatedType())
                                  ? bytes(layout_.getTypeAllocSize(local->getAllocatedType()))
                                  : local->getAllocatedType());
    } else if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      if (!holds_pointer(step->getSourceElementType())) return nullptr;
      return builder_.CreatePtrAdd(step->getPointerOperand(),
                                   llvm::emitGEPOffset(&builder_, layout_, step));
    } else if (auto* read = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      if (!holds_pointer(type) || type->isPointerTy()) return nullptr;
      return load(type, read->getPointerOperand(), read->getAlign());
    } else if (auto* write = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      if (!holds_pointer(write->getAccessType())) return nullptr;
      return store(write->getValueOperand(), write->getPointerOperand(), write->getAlign());
    } else if (llvm::isa<llvm::PtrToAddrInst>(instruction)) {
      return builder_.CreatePtrToInt(instruction.getOperand(0), type);
    } else if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
               call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::masked_store &&
               holds_pointer(call->getAccessType())) {
      return builder_.CreateMaskedStore(
          builder_.CreatePtrToInt(call->getArgOperand(0), as_words(call->getAccessType())),
          call->getArgOperand(1), call->getParamAlign(1).valueOrOne(), call->getArgOperand(2));
    }
    return nullptr;
  }

  const llvm::DataLayout& layout_;
  llvm::IRBuilder<> builder_;
};

}  // namespace

void keep_wide_layouts(llvm::Module& module) {
  Rewriter rewriter(module);
  for (llvm::GlobalVariable& table : module.globals()) {
    if (table.hasLocalLinkage()) rewriter.rewrite(table);
  }
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
      rewriter.rewrite(instruction);
    }
  }
}

}  // namespace kiln::compiler

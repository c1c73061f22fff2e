// Builds the item function of a C++ kernel: it assembles each parameter's object and calls it.
#include <llvm/IR/Module.h>

#include "compiler/frontend/cpp_kernel.hpp"
#include "compiler/item.hpp"
#include "image/argument_layout.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

class ItemBuilder {
 public:
  ItemBuilder(llvm::Module& module, const CppKernel& kernel)
      : kernel_(kernel),
        callee_(*module.getFunction(kernel.symbol)),
        builder_(module.getContext()),
        next_(start_function(builder_, module, item_type(module.getContext(), kernel.signature),
                             item_symbol(kernel.signature.name))
                  ->arg_begin()) {}

  void build() {
    const Signature& signature = kernel_.signature;
    llvm::Value* result = nullptr;
    if (signature.result) {
      result = allocate(signature.result->size(), signature.result->scalar.alignment);
    }
    if (callee_.hasStructRetAttr()) arguments_.push_back(result);
    llvm::Argument* shared = nullptr;
    if (signature.has_group()) {
      shared = pass_group();
    } else if (signature.index_rank != 0) {
      llvm::Value* index = allocate(kWord * signature.index_rank, kWord);
      store_words(index, signature.index_rank);
      pass(index);
    }
    const ArgumentLayout layout = lay_out_arguments(signature);
    std::size_t slot = 0;
    for (const ParameterObject& object : kernel_.objects) {
      llvm::Value* memory = allocate(object.size, object.alignment);
      if (object.is_shared) store(shared++, memory);
      for (const std::uint64_t offset : object.slot_offsets) {
        store_slot(at_offset(builder_, memory, offset), layout.slots[slot], slot);
        ++slot;
      }
      pass(memory);
    }
    if (arguments_.size() != callee_.arg_size()) refuse_parameters();
    llvm::CallInst* call = builder_.CreateCall(&callee_, arguments_);
    call->setAttributes(callee_.getAttributes().removeFnAttributes(builder_.getContext()));
    if (signature.result) {
      if (!call->getType()->isVoidTy()) {
        const bool is_bool = call->getType()->isIntegerTy(1);
        store(is_bool ? builder_.CreateZExt(call, builder_.getInt8Ty()) : call, result);
      }
      copy(next_, result, *signature.result);
    }
    builder_.CreateRetVoid();
  }

 private:
  [[noreturn]] void refuse_parameters() const {
    fail(ErrorCode::compile_failed, "error: kernel '{}' has a parameter that cannot be passed",
         kernel_.signature.name);
  }

  llvm::Value* allocate(std::uint64_t size, std::uint64_t alignment) {
    llvm::AllocaInst* memory =
        builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt8Ty(), size));
    memory->setAlignment(llvm::Align(alignment));
    return memory;
  }

  // Alignment 1 is right even in a packed struct, and these stores become registers anyway.
  void store(llvm::Value* value, llvm::Value* to) {
    builder_.CreateAlignedStore(value, to, llvm::Align(1));
  }

  void copy(llvm::Value* to, llvm::Value* from, const ElementType& type) {
    const llvm::Align alignment(std::min<std::uint64_t>(type.scalar.alignment, kWord));
    builder_.CreateMemCpy(to, alignment, from, alignment, type.size());
  }

  void store_words(llvm::Value* to, int count) {
    for (int word = 0; word < count; ++word) store(next_++, at_offset(builder_, to, kWord * word));
  }

  void store_slot(llvm::Value* to, const Slot& slot, std::size_t label) {
    if (slot.kind == ParameterKind::value && !passed_directly(slot)) {
      copy(to, next_++, slot.element);
      return;
    }
    if (slot.kind == ParameterKind::field) {
      store_words(to, kFieldWords);
      store(builder_.getInt64(label), at_offset(builder_, to, kFieldWords * kWord));
      return;
    }
    store(next_++, to);
    if (slot.kind != ParameterKind::view) return;
    // The rest of kiln::View: its label, its extents and its strides.
    store(builder_.getInt64(label), at_offset(builder_, to, kWord));
    store_words(at_offset(builder_, to, 2 * kWord), slot.rank);
    store_words(at_offset(builder_, to, (2 + slot.rank) * kWord), slot.rank);
  }

  // Returns the parameter of the first Shared array.
  llvm::Argument* pass_group() {
    const int rank = kernel_.signature.index_rank;
    llvm::Argument* item = next_;
    llvm::Value* group = allocate(4 * kWord * rank, kWord);
    store_words(group, rank);
    next_ = item + GroupParameters(kernel_.signature).first;
    store_words(at_offset(builder_, group, kWord * rank), 3 * rank);
    pass(group);
    return std::exchange(next_, item + rank);
  }

  // Structs and references go by address on the portable target, and scalars by value.
  void pass(llvm::Value* object) {
    if (arguments_.size() == callee_.arg_size()) refuse_parameters();
    llvm::Type* type = callee_.getArg(arguments_.size())->getType();
    if (type->isPointerTy()) {
      arguments_.push_back(object);
    } else if (type->isIntegerTy(1)) {
      arguments_.push_back(
          builder_.CreateIsNotNull(builder_.CreateLoad(builder_.getInt8Ty(), object)));
    } else {
      arguments_.push_back(builder_.CreateAlignedLoad(type, object, llvm::Align(1)));
    }
  }

  const CppKernel& kernel_;
  llvm::Function& callee_;
  llvm::IRBuilder<> builder_;
  llvm::Argument* next_;  // The item function's first parameter that is not yet used.
  std::vector<llvm::Value*> arguments_;
};

}  // namespace

void add_item_function(llvm::Module& module, const CppKernel& kernel) {
  ItemBuilder(module, kernel).build();
}

}  // namespace kiln::compiler

#include "compiler/vulkan/array_access.hpp"

#include <llvm/IR/Module.h>

#include "compiler/vulkan/instructions.hpp"
#include "compiler/vulkan/operations.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Instruction;
using llvm::Value;

class ArrayAccess {
 public:
  ArrayAccess(Instruction& access, unsigned number, const WordArray& array)
      : access_(access),
        builder_(&access),
        number_(number),
        shared_(array.shared),
        word_(builder_.getIntNTy(array.word_bits)),
        bits_(
            builder_.getIntNTy(access.getDataLayout().getTypeSizeInBits(access.getAccessType()))) {
    Value* offset = builder_.CreatePtrToInt(address_of(access), builder_.getInt32Ty());
    const std::uint32_t word_bytes = array.word_bits / 8;
    index_ = builder_.CreateLShr(offset, llvm::Log2_32(word_bytes));
    shift_ = builder_.CreateZExt(builder_.CreateShl(builder_.CreateAnd(offset, word_bytes - 1), 3),
                                 word_);
  }

  void rewrite() {
    Value* result = nullptr;
    if (access_.isAtomic()) {
      result = atomic();
    } else if (llvm::isa<llvm::LoadInst>(access_)) {
      result = builder_.CreateBitOrPointerCast(load(), access_.getType());
    } else {
      store(operand(0));
    }
    replace(access_, result);
  }

 private:
  Value* operand(unsigned position) {
    return builder_.CreateBitOrPointerCast(access_.getOperand(position), bits_);
  }
  bool is_part_of_word() const { return bits_->getBitWidth() < word_->getBitWidth(); }
  Value* next_index() { return builder_.CreateAdd(index_, builder_.getInt32(1)); }
  Value* read(Value* index) { return emit(builder_, Operation::array_load, number_, word_, index); }
  void write(Value* index, Value* value) {
    emit(builder_, Operation::array_store, number_, builder_.getVoidTy(),
         {index, builder_.CreateTrunc(value, word_)});
  }
  Value* update(spv::Op opcode, llvm::ArrayRef<Value*> values) {
    std::vector<Value*> operands{index_};
    llvm::append_range(operands, values);
    return emit(builder_, Operation::array_atomic, (number_ * kArrayStep) + opcode, word_,
                operands);
  }

  Value* load() {
    Value* word = read(index_);
    if (bits_ == word_) return word;
    if (is_part_of_word()) return builder_.CreateTrunc(builder_.CreateLShr(word, shift_), bits_);
    return emit(builder_, Operation::join, 0, bits_, {word, read(next_index())});
  }

  void store(Value* value) {
    if (!is_part_of_word()) {
      write(index_, value);
      if (bits_ != word_) write(next_index(), builder_.CreateLShr(value, word_->getBitWidth()));
      return;
    }
    Value* others = builder_.CreateNot(
        builder_.CreateShl(llvm::ConstantInt::get(word_, bits_->getBitMask()), shift_));
    Value* own = builder_.CreateShl(builder_.CreateZExt(value, word_), shift_);
    if (!shared_)
      return write(index_, builder_.CreateOr(builder_.CreateAnd(read(index_), others), own));
    // Another invocation may be writing the rest of the word.
    update(spv::OpAtomicAnd, others);
    update(spv::OpAtomicOr, own);
  }

  Value* atomic() {
    if (llvm::isa<llvm::StoreInst>(access_)) {
      update(spv::OpAtomicExchange, operand(0));
      return nullptr;
    }
    Value* old = nullptr;
    if (llvm::isa<llvm::LoadInst>(access_)) {
      old = update(spv::OpAtomicLoad, {});
    } else if (const auto* change = llvm::dyn_cast<llvm::AtomicRMWInst>(&access_)) {
      old = update(opcode_of(*change), operand(1));
    } else {
      old = update(spv::OpAtomicCompareExchange, {operand(2), operand(1)});
      Value* pair = builder_.CreateInsertValue(
          llvm::PoisonValue::get(access_.getType()),
          builder_.CreateBitOrPointerCast(old, access_.getAccessType()), 0);
      return builder_.CreateInsertValue(pair, builder_.CreateICmpEQ(old, operand(1)), 1);
    }
    return builder_.CreateBitOrPointerCast(old, access_.getType());
  }

  Instruction& access_;
  llvm::IRBuilder<> builder_;
  unsigned number_;
  bool shared_;
  llvm::IntegerType* word_;
  llvm::IntegerType* bits_;
  Value* index_ = nullptr;
  Value* shift_ = nullptr;  // Of a part within its word.
};

}  // namespace

Value* address_of(const Instruction& access) {
  return access.getOperand(llvm::isa<llvm::StoreInst>(access) ? 1 : 0);
}

bool is_address(const llvm::Use& operand) {
  const llvm::User* user = operand.getUser();
  if (llvm::isa<llvm::StoreInst>(user)) return operand.getOperandNo() == 1;
  return llvm::isa<llvm::LoadInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(user) &&
         operand.getOperandNo() == 0;
}

void move_to_array(Instruction& access, unsigned number, const WordArray& array) {
  ArrayAccess(access, number, array).rewrite();
}

}  // namespace kiln::compiler::vulkan

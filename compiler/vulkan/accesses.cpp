// Breaks copies, and loads and stores of odd shapes, into those that SPIR-V has.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/passes/control_flow.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Align;
using llvm::Value;

constexpr std::uint64_t kWidestAccess = 8;
// Copies move words of this size where they can, which every GPU does well.
constexpr std::uint64_t kCopyWord = 4;
constexpr std::uint64_t kMostUnrolledBytes = 256;

Value* at(llvm::IRBuilder<>& builder, Value* base, std::uint64_t offset) {
  return offset == 0 ? base : builder.CreatePtrAdd(base, builder.getInt64(offset));
}

// Calls `visit` with the offset and size of each aligned piece.
void for_each_piece(std::uint64_t bytes, std::uint64_t widest,
                    llvm::function_ref<void(std::uint64_t, std::uint64_t)> visit) {
  for (std::uint64_t offset = 0; offset < bytes;) {
    const std::uint64_t size = std::min(widest, llvm::bit_floor(bytes - offset));
    visit(offset, size);
    offset += size;
  }
}

class CopyExpander {
 public:
  explicit CopyExpander(llvm::MemIntrinsic& copy)
      : copy_(copy), transfer_(llvm::dyn_cast<llvm::MemTransferInst>(&copy)), builder_(&copy) {
    word_ = std::min(word_, copy.getDestAlign().valueOrOne().value());
    if (transfer_ != nullptr) {
      word_ = std::min(word_, transfer_->getSourceAlign().valueOrOne().value());
    }
  }

  void expand() {
    const std::optional<llvm::APInt> bytes = copy_.getLengthInBytes();
    if (bytes && bytes->ule(kMostUnrolledBytes)) {
      unroll(bytes->getZExtValue());
    } else {
      loop();
    }
    copy_.eraseFromParent();
  }

 private:
  Value* read(Value* offset, std::uint64_t size) {
    llvm::IntegerType* type = builder_.getIntNTy(size * 8);
    if (transfer_ != nullptr) {
      return builder_.CreateAlignedLoad(
          type, builder_.CreatePtrAdd(transfer_->getRawSource(), offset), Align(size));
    }
    return builder_.CreateMul(builder_.CreateZExt(copy_.getArgOperand(1), type),
                              builder_.getInt(llvm::APInt::getSplat(size * 8, {8, 1})));
  }

  void write(Value* offset, Value* value) {
    builder_.CreateAlignedStore(value, builder_.CreatePtrAdd(copy_.getRawDest(), offset),
                                Align(value->getType()->getIntegerBitWidth() / 8));
  }

  // Everything is read first, in case the two overlap.
  void unroll(std::uint64_t bytes) {
    std::vector<std::pair<Value*, Value*>> pieces;
    for_each_piece(bytes, word_, [&](std::uint64_t offset, std::uint64_t size) {
      pieces.emplace_back(builder_.getInt64(offset), read(builder_.getInt64(offset), size));
    });
    for (const auto& [offset, value] : pieces) write(offset, value);
  }

  void loop() {
    Value* bytes = builder_.CreateZExt(copy_.getLength(), builder_.getInt64Ty());
    const unsigned zeros =
        llvm::computeKnownBits(bytes, copy_.getDataLayout()).countMinTrailingZeros();
    const std::uint64_t size = std::min(word_, std::uint64_t{1} << std::min(zeros, 8U));
    Value* step = builder_.getInt64(size);
    Value* backwards = builder_.getFalse();
    if (llvm::isa<llvm::MemMoveInst>(copy_)) {
      backwards = builder_.CreateICmpUGT(
          builder_.CreatePtrToInt(copy_.getRawDest(), builder_.getInt64Ty()),
          builder_.CreatePtrToInt(transfer_->getRawSource(), builder_.getInt64Ty()));
    }
    Value* last = builder_.CreateSub(bytes, step);
    emit_before(builder_, copy_, [&] {
      emit_loop(builder_, builder_.getInt64(0), bytes, step, Unroll::freely, [&](Value* done) {
        Value* offset = builder_.CreateSelect(backwards, builder_.CreateSub(last, done), done);
        write(offset, read(offset, size));
      });
    });
  }

  llvm::MemIntrinsic& copy_;
  llvm::MemTransferInst* transfer_;  // Null for memset.
  llvm::IRBuilder<> builder_;
  std::uint64_t word_ = kCopyWord;
};

class AccessSplitter {
 public:
  explicit AccessSplitter(llvm::Instruction& access)
      : builder_(&access), layout_(access.getDataLayout()) {}

  bool is_whole(llvm::Type* type, Align alignment) const {
    const std::uint64_t bytes = layout_.getTypeStoreSize(type);
    return !type->isAggregateType() && layout_.getTypeSizeInBits(type) == bytes * 8 &&
           llvm::has_single_bit(bytes) && bytes <= std::min(kWidestAccess, alignment.value());
  }

  Value* load(llvm::Type* type, Value* from, Align alignment) {
    if (is_whole(type, alignment)) return builder_.CreateAlignedLoad(type, from, alignment);
    if (type->isAggregateType()) {
      Value* value = llvm::PoisonValue::get(type);
      for_each_member(type, [&](unsigned index, llvm::Type* member, std::uint64_t offset) {
        Value* part = load(member, at(builder_, from, offset), commonAlignment(alignment, offset));
        value = builder_.CreateInsertValue(value, part, index);
      });
      return value;
    }
    const std::uint64_t bytes = layout_.getTypeStoreSize(type);
    Value* bits = builder_.getIntN(bytes * 8, 0);
    for_each_piece(bytes, widest(alignment), [&](std::uint64_t offset, std::uint64_t size) {
      Value* piece = load(builder_.getIntNTy(size * 8), at(builder_, from, offset), Align(size));
      bits = builder_.CreateOr(
          bits, builder_.CreateShl(builder_.CreateZExt(piece, bits->getType()), offset * 8));
    });
    return type->isIntegerTy() ? builder_.CreateTrunc(bits, type)
                               : builder_.CreateBitOrPointerCast(bits, type);
  }

  void store(Value* value, Value* to, Align alignment) {
    llvm::Type* type = value->getType();
    if (is_whole(type, alignment)) {
      builder_.CreateAlignedStore(value, to, alignment);
    } else if (type->isAggregateType()) {
      for_each_member(type, [&](unsigned index, llvm::Type*, std::uint64_t offset) {
        Value* part = builder_.CreateExtractValue(value, index);
        store(part, at(builder_, to, offset), commonAlignment(alignment, offset));
      });
    } else {
      const std::uint64_t bytes = layout_.getTypeStoreSize(type);
      llvm::Type* whole = builder_.getIntNTy(bytes * 8);
      Value* bits = type->isIntegerTy() ? builder_.CreateZExt(value, whole)
                                        : builder_.CreateBitOrPointerCast(value, whole);
      for_each_piece(bytes, widest(alignment), [&](std::uint64_t offset, std::uint64_t size) {
        Value* piece = builder_.CreateTrunc(builder_.CreateLShr(bits, offset * 8),
                                            builder_.getIntNTy(size * 8));
        store(piece, at(builder_, to, offset), Align(size));
      });
    }
  }

 private:
  static std::uint64_t widest(Align alignment) {
    return std::min(kWidestAccess, alignment.value());
  }

  void for_each_member(llvm::Type* type,
                       llvm::function_ref<void(unsigned, llvm::Type*, std::uint64_t)> visit) {
    if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
      for (unsigned i = 0; i < record->getNumElements(); ++i) {
        visit(i, record->getElementType(i), layout_.getStructLayout(record)->getElementOffset(i));
      }
      return;
    }
    llvm::Type* element = type->getArrayElementType();
    for (unsigned i = 0; i < type->getArrayNumElements(); ++i) {
      visit(i, element, i * layout_.getTypeAllocSize(element));
    }
  }

  llvm::IRBuilder<> builder_;
  const llvm::DataLayout& layout_;
};

}  // namespace

void expand_copies(llvm::Function& kernel) {
  for (llvm::Instruction* copy : find_all<llvm::MemIntrinsic>(kernel)) {
    CopyExpander(*llvm::cast<llvm::MemIntrinsic>(copy)).expand();
  }
}

void split_accesses(llvm::Function& kernel) {
  for (llvm::Instruction* access : find_all<llvm::LoadInst, llvm::StoreInst>(kernel)) {
    AccessSplitter splitter(*access);
    const Align alignment = llvm::getLoadStoreAlignment(access);
    if (splitter.is_whole(llvm::getLoadStoreType(access), alignment)) continue;
    if (llvm::isa<llvm::LoadInst>(access)) {
      replace(*access, splitter.load(access->getType(), access->getOperand(0), alignment));
    } else {
      splitter.store(access->getOperand(0), access->getOperand(1), alignment);
      access->eraseFromParent();
    }
  }
}

}  // namespace kiln::compiler::vulkan

#include "compiler/gpu/addresses.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>

#include <set>

#include "compiler/gpu/shim.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/arguments.hpp"
#include "image/gpu_abi.hpp"

namespace kiln::compiler {
namespace {

using llvm::Value;

// The lower half of a sum of products, computed from its terms' lower halves.
Value* in_32_bits(llvm::IRBuilder<>& builder, Value* value, int depth) {
  auto* term = llvm::dyn_cast<llvm::BinaryOperator>(value);
  const auto* shift = term != nullptr && term->getOpcode() == llvm::Instruction::Shl
                          ? llvm::dyn_cast<llvm::ConstantInt>(term->getOperand(1))
                          : nullptr;
  if (shift != nullptr && depth != 0 && shift->getValue().ult(32)) {
    return builder.CreateShl(in_32_bits(builder, term->getOperand(0), depth - 1),
                             shift->getZExtValue());
  }
  if (term == nullptr || depth == 0 || !term->getType()->isIntegerTy(64) ||
      !llvm::is_contained({llvm::Instruction::Add, llvm::Instruction::Sub, llvm::Instruction::Mul},
                          term->getOpcode())) {
    return builder.CreateSExtOrTrunc(value, builder.getInt32Ty());
  }
  Value* left = in_32_bits(builder, term->getOperand(0), depth - 1);
  return builder.CreateBinOp(term->getOpcode(), left,
                             in_32_bits(builder, term->getOperand(1), depth - 1));
}

// An offset into a narrow view fits 31 bits, so its upper half need not be computed.
void narrow_offsets(llvm::Argument& data) {
  for (llvm::User* user : data.users()) {
    auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
    if (address == nullptr || !address->isInBounds() ||
        !address->getSourceElementType()->isIntegerTy(8) || address->getNumIndices() != 1) {
      continue;
    }
    llvm::IRBuilder<> builder(address);
    Value* offset = in_32_bits(builder, address->getOperand(1), device_abi::kMaxRank + 2);
    // An address that is only a step on the way may lie before the view.
    const bool is_accessed = llvm::all_of(address->users(), [&](const llvm::User* next) {
      return llvm::getLoadStorePointerOperand(next) == address;
    });
    address->setOperand(1, builder.CreateIntCast(offset, builder.getInt64Ty(), !is_accessed));
  }
}

// Follows an optimised kernel's pointers back to its parameter.
class ReadOnlyMemory {
 public:
  ReadOnlyMemory(const llvm::Function& kernel, const Signature& signature, const Variant& variant)
      : kernel_(kernel) {
    const ArgumentLayout layout = lay_out_arguments(signature);
    by_value_ = device_abi::passes_by_value(layout.size);
    for (std::size_t i = 0; i < layout.slots.size(); ++i) {
      const Slot& slot = layout.slots[i];
      const std::uint64_t offset = slot.offset + (by_value_ ? kHeaderOffset : 0);
      if (!slot.writable && assumptions_of(variant, i).unaliased) views_.insert(offset);
      if (slot.kind == ParameterKind::field) {
        views_.insert({offset + sizeof(std::uint64_t), offset + (2 * sizeof(std::uint64_t))});
      }
    }
  }

  bool holds(const Value* pointer) const {
    llvm::SmallVector<const Value*> objects;
    llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
    return llvm::all_of(objects, [&](const Value* object) {
      const auto [base, offset] = source_of(object);
      return is_block_in_memory(object) ||
             (views_.contains(offset) &&
              (by_value_ ? base == kernel_.getArg(0) : is_block_in_memory(base)));
    });
  }

 private:
  // Where a pointer was loaded from.
  std::pair<const Value*, std::uint64_t> source_of(const Value* pointer) const {
    const auto* load = llvm::dyn_cast_or_null<llvm::LoadInst>(pointer);
    if (load == nullptr) return {nullptr, 0};
    std::int64_t offset = 0;
    const Value* base = llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset,
                                                               kernel_.getDataLayout());
    return {base, offset};
  }

  bool is_block_in_memory(const Value* pointer) const {
    const auto [base, offset] = source_of(pointer);
    return base == kernel_.getArg(0) && offset == offsetof(device_abi::GpuLaunch, arguments);
  }

  const llvm::Function& kernel_;
  bool by_value_ = false;
  std::set<std::uint64_t> views_;  // The offsets of their addresses.
};

// 1 where it is not known.
llvm::Align alignment_of(const Value* pointer, const llvm::DataLayout& layout) {
  if (const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(pointer)) {
    return alignment_of(cast->getPointerOperand(), layout);
  }
  const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(pointer);
  if (step == nullptr) {
    return llvm::isa<llvm::LoadInst>(pointer) ? pointer->getPointerAlignment(layout)
                                              : llvm::Align();
  }
  const unsigned bits = layout.getIndexTypeSizeInBits(step->getType());
  llvm::SmallMapVector<Value*, llvm::APInt, 4> terms;
  llvm::APInt constant(bits, 0);
  if (!step->collectOffset(layout, bits, terms, constant)) return {};
  unsigned zeros = llvm::Log2(alignment_of(step->getPointerOperand(), layout));
  zeros = std::min(zeros, constant.countr_zero());
  for (const auto& [index, scale] : terms) {
    zeros = std::min(
        zeros, scale.countr_zero() + llvm::computeKnownBits(index, layout).countMinTrailingZeros());
  }
  return llvm::Align(std::uint64_t{1} << zeros);
}

}  // namespace

void narrow_offsets(llvm::Function& item, const Signature& signature) {
  unsigned position = signature.index_rank;
  for (const Slot& slot : lay_out_arguments(signature).slots) {
    if (slot.kind == ParameterKind::view) narrow_offsets(*item.getArg(position));
    position += parameter_count(slot);
  }
}

void mark_read_only_loads(llvm::Function& kernel, const Signature& signature,
                          const Variant& variant) {
  const ReadOnlyMemory read_only(kernel, signature, variant);
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load != nullptr && load->isSimple() && read_only.holds(load->getPointerOperand())) {
      load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                        llvm::MDNode::get(kernel.getContext(), {}));
    }
  }
}

void raise_alignments(llvm::Function& kernel) {
  for (llvm::Instruction& access : llvm::instructions(kernel)) {
    if (const Value* pointer = llvm::getLoadStorePointerOperand(&access)) {
      llvm::setLoadStoreAlignment(&access, std::max(llvm::getLoadStoreAlignment(&access),
                                                    alignment_of(pointer, kernel.getDataLayout())));
    }
  }
}

}  // namespace kiln::compiler

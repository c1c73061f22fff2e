#include "compiler/cpu/lanes/locals.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;
using Addresses = llvm::SetVector<Value*>;

Addresses addresses_into(Value& root) {
  Addresses addresses;
  addresses.insert(&root);
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    for (llvm::User* user : addresses[i]->users()) {
      if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst>(user)) {
        addresses.insert(user);
      }
    }
  }
  return addresses;
}

std::uint64_t bytes_accessed(const Instruction& access) {
  return access.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&access));
}

// The type of some load or store, or null.
llvm::Type* accessed_type(const Addresses& addresses) {
  for (Value* address : addresses) {
    for (const llvm::User* user : address->users()) {
      if (llvm::getLoadStorePointerOperand(user) == address) return llvm::getLoadStoreType(user);
    }
  }
  return nullptr;
}

bool allows_interleaving(const llvm::Use& use, const Addresses& addresses,
                         std::uint64_t number_bytes) {
  const auto* user = llvm::cast<Instruction>(use.getUser());
  if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(user)) {
    const bool is_stored = llvm::isa<llvm::StoreInst>(user) && use.getOperandNo() == 0;
    return !is_stored && !user->isAtomic() && bytes_accessed(*user) == number_bytes &&
           llvm::getLoadStoreAlignment(user).value() >= number_bytes;
  }
  return (addresses.contains(use.getUser()) || llvm::isa<llvm::ICmpInst>(user)) &&
         llvm::all_of(user->operands(), [&](Value* operand) {
           return !operand->getType()->isPointerTy() || addresses.contains(operand);
         });
}

// The type in which the item uses the local array that `address` points into, or null.
llvm::Type* local_type(Value* address) {
  auto* local = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(address));
  if (local == nullptr) return nullptr;
  llvm::Type* type = accessed_type(addresses_into(*local));
  const bool is_number = type != nullptr && (type->isFloatingPointTy() || type->isIntegerTy()) &&
                         llvm::has_single_bit(type->getScalarSizeInBits()) && !type->isIntegerTy(1);
  return is_number ? type : llvm::Type::getInt32Ty(address->getContext());
}

void expand(llvm::MemIntrinsic& call) {
  constexpr std::uint64_t kMostUnrolled = 16;
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(call.getLength());
  if (length == nullptr || call.isVolatile()) return;
  auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call);
  llvm::Type* type = local_type(call.getRawDest());
  if (type == nullptr && copy != nullptr) type = local_type(copy->getRawSource());
  const bool is_local = type != nullptr;
  llvm::IRBuilder<> builder(&call);
  if (!is_local) type = builder.getInt32Ty();
  const unsigned bits = type->getScalarSizeInBits();
  const std::uint64_t count = length->getZExtValue() / (bits / 8);
  const bool loops = count > kMostUnrolled;
  if (length->getZExtValue() % (bits / 8) != 0 ||
      (loops && (!is_local || llvm::isa<llvm::MemMoveInst>(call)))) {
    return;
  }

  std::vector<Value*> indices;
  if (loops) {
    const auto [inside, index] =
        llvm::SplitBlockAndInsertSimpleForLoop(builder.getInt64(count), call.getIterator());
    builder.SetInsertPoint(inside);
    indices.push_back(index);
  } else {
    while (indices.size() < count) indices.push_back(builder.getInt64(indices.size()));
  }
  const auto aligned = [&](llvm::MaybeAlign whole) {
    return llvm::commonAlignment(whole.valueOrOne(), bits / 8);
  };
  std::vector<Value*> values;
  for (Value* index : indices) {
    if (copy != nullptr) {
      values.push_back(
          builder.CreateAlignedLoad(type, builder.CreateGEP(type, copy->getRawSource(), index),
                                    aligned(copy->getSourceAlign())));
    } else {
      Value* byte = builder.CreateZExt(call.getArgOperand(1), builder.getIntNTy(bits));
      Value* ones = builder.getInt(llvm::APInt::getSplat(bits, llvm::APInt(8, 1)));
      values.push_back(builder.CreateBitCast(builder.CreateMul(byte, ones), type));
    }
  }
  for (const auto [value, index] : llvm::zip(values, indices)) {
    builder.CreateAlignedStore(value, builder.CreateGEP(type, call.getRawDest(), index),
                               aligned(call.getDestAlign()));
  }
  call.eraseFromParent();
}

}  // namespace

void expand_copies(llvm::Function& item) {
  for (Instruction* instruction :
       llvm::to_vector(llvm::make_pointer_range(llvm::instructions(item)))) {
    if (auto* call = llvm::dyn_cast<llvm::MemIntrinsic>(instruction)) expand(*call);
  }
}

Locals::Locals(llvm::Function& item) : item_(item) {
  const llvm::DataLayout& layout = item.getDataLayout();
  for (Instruction& instruction : llvm::instructions(item)) {
    auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (local == nullptr) continue;
    llvm::Type* type = accessed_type(addresses_into(*local));
    const std::uint64_t number = type != nullptr ? layout.getTypeStoreSize(type) : 0;
    const std::uint64_t bytes = *local->getAllocationSize(layout);
    add(*local, llvm::alignTo(std::max<std::uint64_t>(bytes, 1), local->getAlign()),
        number <= local->getAlign().value() ? number : 0);
  }
}

bool Locals::add_accumulator(Value& parameter, std::uint64_t bytes, std::uint64_t number_bytes) {
  return add(parameter, bytes, number_bytes);
}

bool Locals::add(Value& root, std::uint64_t bytes, std::uint64_t number_bytes) {
  const Addresses addresses = addresses_into(root);
  const bool interleaved =
      llvm::has_single_bit(number_bytes) && llvm::all_of(addresses, [&](Value* address) {
        return llvm::all_of(address->uses(), [&](const llvm::Use& use) {
          return allows_interleaving(use, addresses, number_bytes);
        });
      });
  memories_[&root] = {bytes, interleaved ? number_bytes : bytes, interleaved};
  if (interleaved) interleaved_.insert_range(addresses);
  return interleaved;
}

std::uint64_t Locals::bytes() const {
  std::uint64_t total = 0;
  for (const auto& [root, memory] : memories_) total += memory.bytes;
  return total;
}

void Locals::spread(unsigned lanes) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(item_))) {
    if (!llvm::isa<llvm::GetElementPtrInst>(instruction) || !interleaved_.erase(&instruction)) {
      continue;
    }
    llvm::IRBuilder<> builder(&instruction);
    Value* offset = llvm::emitGEPOffset(&builder, item_.getDataLayout(), &instruction, true);
    Value* scaled = builder.CreatePtrAdd(instruction.getOperand(0),
                                         builder.CreateMul(offset, builder.getInt64(lanes)));
    interleaved_.insert(scaled);
    instruction.replaceAllUsesWith(scaled);
    instruction.eraseFromParent();
  }
}

}  // namespace kiln::compiler::lanes

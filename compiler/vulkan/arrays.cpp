// Gives locals and shared variables made-up addresses: an array's tag, then the offset within it.
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <set>

#include "compiler/gpu/shim.hpp"
#include "compiler/vulkan/operations.hpp"
#include "compiler/vulkan/passes.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr std::uint64_t kWordBytes = 4;
constexpr std::uint64_t kWordBits = 32;

class ArrayAccess {
 public:
  ArrayAccess(Instruction& access, unsigned array)
      : access_(access), builder_(&access), array_(array) {
    Value* offset = builder_.CreatePtrToInt(llvm::getLoadStorePointerOperand(&access), word_type());
    index_ = builder_.CreateLShr(offset, 2);
    shift_ = builder_.CreateShl(builder_.CreateAnd(offset, kWordBytes - 1), 3);
    bits_ = builder_.getIntNTy(
        access.getDataLayout().getTypeSizeInBits(llvm::getLoadStoreType(&access)));
  }

  void rewrite() {
    if (llvm::isa<llvm::LoadInst>(access_)) {
      replace(access_, builder_.CreateBitOrPointerCast(load(), access_.getType()));
    } else {
      store(builder_.CreateBitOrPointerCast(access_.getOperand(0), bits_));
      access_.eraseFromParent();
    }
  }

 private:
  llvm::Type* word_type() { return builder_.getInt32Ty(); }
  Value* next_index() { return builder_.CreateAdd(index_, builder_.getInt32(1)); }
  Value* read(Value* index) {
    return emit(builder_, Operation::array_load, array_, word_type(), index);
  }
  void write(Value* index, Value* value) {
    emit(builder_, Operation::array_store, array_, builder_.getVoidTy(),
         {index, builder_.CreateTrunc(value, word_type())});
  }

  Value* load() {
    Value* word = read(index_);
    if (bits_->getBitWidth() == kWordBits) return word;
    if (bits_->getBitWidth() < kWordBits)
      return builder_.CreateTrunc(builder_.CreateLShr(word, shift_), bits_);
    return emit(builder_, Operation::join, 0, bits_, {word, read(next_index())});
  }

  void store(Value* value) {
    if (bits_->getBitWidth() < kWordBits) {
      Value* mask = builder_.CreateShl(builder_.getInt32(bits_->getBitMask()), shift_);
      Value* others = builder_.CreateAnd(read(index_), builder_.CreateNot(mask));
      Value* own = builder_.CreateShl(builder_.CreateZExt(value, word_type()), shift_);
      return write(index_, builder_.CreateOr(others, own));
    }
    write(index_, value);
    if (bits_->getBitWidth() > kWordBits)
      write(next_index(), builder_.CreateLShr(value, kWordBits));
  }

  Instruction& access_;
  llvm::IRBuilder<> builder_;
  unsigned array_;
  Value* index_ = nullptr;
  Value* shift_ = nullptr;  // Of a byte or half within its word.
  llvm::IntegerType* bits_ = nullptr;
};

// Moves `access` to where its address has no tag of `array`, and returns a copy that runs if it
// has.
Instruction* split_on_tag(Instruction& access, unsigned array) {
  llvm::IRBuilder<> builder(&access);
  Value* address =
      builder.CreatePtrToInt(llvm::getLoadStorePointerOperand(&access), builder.getInt64Ty());
  Value* matches = builder.CreateICmpEQ(builder.CreateLShr(address, kWordBits),
                                        builder.getInt64(kFirstArrayTag + array));
  Instruction* then_end = nullptr;
  Instruction* else_end = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(matches, access.getIterator(), &then_end, &else_end);
  Instruction* copy = access.clone();
  copy->insertBefore(then_end->getIterator());
  if (llvm::isa<llvm::LoadInst>(access)) {
    llvm::PHINode* result = llvm::IRBuilder<>(&access).CreatePHI(access.getType(), 2);
    access.replaceAllUsesWith(result);
    result->addIncoming(copy, then_end->getParent());
    result->addIncoming(&access, else_end->getParent());
  }
  access.moveBefore(else_end->getIterator());
  return copy;
}

class ArrayPlanner {
 public:
  explicit ArrayPlanner(llvm::Function& kernel) : kernel_(kernel) {}

  std::vector<WordArray> run() {
    place_variables();
    // All are traced before any is rewritten, which would hide where loaded pointers came from.
    std::vector<std::pair<Instruction*, Homes>> accesses;
    for (Instruction* access : find_all<llvm::LoadInst, llvm::StoreInst>(kernel_)) {
      // finish_atomics() has made the atomics on locals plain.
      if (!access->isAtomic()) accesses.emplace_back(access, homes_of(*access));
    }
    for (const auto& [access, homes] : accesses) {
      for (const unsigned array : homes.arrays) {
        const bool is_certain = !homes.device && array == *homes.arrays.rbegin();
        ArrayAccess(is_certain ? *access : *split_on_tag(*access, array), array).rewrite();
      }
    }
    for (const auto& [variable, place] : places_) give_address(*variable, place);
    return arrays_;
  }

 private:
  struct Place {
    unsigned array = 0;
    std::uint64_t offset = 0;
  };
  // Where an address may point.
  struct Homes {
    std::set<unsigned> arrays;
    bool device = false;
  };

  unsigned add_array(bool shared) {
    arrays_.push_back({0, shared});
    return arrays_.size() - 1;
  }

  void place(Value& variable, unsigned array, std::uint64_t bytes) {
    std::uint32_t& words = arrays_[array].words;
    const std::uint64_t offset =
        llvm::alignTo(words * kWordBytes, variable.getPointerAlignment(kernel_.getDataLayout()));
    words = llvm::divideCeil(offset + std::max<std::uint64_t>(bytes, 1), kWordBytes);
    places_[&variable] = {array, offset};
  }

  // Locals whose addresses are stored share one array, so that one test finds any of them.
  void place_variables() {
    const llvm::DataLayout& layout = kernel_.getDataLayout();
    for (Instruction* instruction : find_all<Instruction>(kernel_)) {
      if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(instruction)) {
        const bool escapes = llvm::PointerMayBeCaptured(local, true);
        if (escapes && !escaped_) escaped_ = add_array(false);
        place(*local, escapes ? escaped_.value_or(0) : add_array(false),
              local->getAllocationSize(layout).value_or(llvm::TypeSize::getZero()));
      }
      for (Value* operand : instruction->operands()) {
        auto* shared = llvm::dyn_cast<llvm::GlobalVariable>(operand);
        if (shared == nullptr || places_.contains(shared)) continue;
        place(*shared, add_array(true), layout.getTypeAllocSize(shared->getValueType()));
      }
    }
  }

  Homes homes_of(const Instruction& access) const {
    llvm::SmallVector<const Value*> objects;
    llvm::getUnderlyingObjects(llvm::getLoadStorePointerOperand(&access), objects, nullptr, 0);
    Homes homes;
    for (const Value* object : objects) {
      if (const auto* found = places_.find(const_cast<Value*>(object)); found != places_.end()) {
        homes.arrays.insert(found->second.array);
      } else if (!llvm::isa<llvm::ConstantData>(object)) {
        homes.device = true;
        const bool is_generic = object->getType()->getPointerAddressSpace() == 0;
        if (is_generic && escaped_) homes.arrays.insert(*escaped_);
      }
    }
    return homes;
  }

  void give_address(Value& variable, const Place& place) const {
    llvm::IRBuilder<> builder(kernel_.getContext());
    Value* address = builder.CreateIntToPtr(
        builder.getInt64(((kFirstArrayTag + place.array) << kWordBits) + place.offset),
        variable.getType());
    variable.replaceUsesWithIf(address, [&](const llvm::Use& use) {
      const auto* user = llvm::dyn_cast<Instruction>(use.getUser());
      return user != nullptr && user->getFunction() == &kernel_;
    });
    if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(&variable)) local->eraseFromParent();
  }

  llvm::Function& kernel_;
  std::vector<WordArray> arrays_;
  llvm::MapVector<Value*, Place> places_;
  std::optional<unsigned> escaped_;
};

}  // namespace

std::vector<WordArray> move_to_arrays(llvm::Function& kernel) { return ArrayPlanner(kernel).run(); }

}  // namespace kiln::compiler::vulkan

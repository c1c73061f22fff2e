// Gives locals and shared variables made-up addresses: an array's tag, then the offset within it.
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <set>

#include "compiler/diagnostics.hpp"
#include "compiler/gpu/shim.hpp"
#include "compiler/vulkan/array_access.hpp"
#include "compiler/vulkan/operations.hpp"

namespace kiln::compiler::vulkan {
namespace {

using llvm::Instruction;
using llvm::Value;

// The shared variables whose addresses may come back from memory, or from an integer.
std::vector<const Value*> escaped_shared_variables(llvm::Function& kernel) {
  std::vector<const Value*> escaped;
  for (const Instruction* user : find_all<Instruction>(kernel)) {
    for (const llvm::Use& operand : user->operands()) {
      const Value* variable =
          operand->getType()->isPointerTy() && llvm::isa<llvm::Constant>(operand)
              ? llvm::getUnderlyingObject(operand)
              : nullptr;
      if (!llvm::isa_and_present<llvm::GlobalVariable>(variable) ||
          variable->getType()->getPointerAddressSpace() != kSharedSpace || is_address(operand)) {
        continue;
      }
      if (!user->getType()->isPointerTy() || llvm::PointerMayBeCaptured(user, true)) {
        escaped.push_back(variable);
      }
    }
  }
  return escaped;
}

// Moves `access` to where its address has no such tag, and returns a copy that runs if it has.
Instruction* split_on_tag(Instruction& access, std::uint64_t tag) {
  llvm::IRBuilder<> builder(&access);
  Value* address = builder.CreatePtrToInt(address_of(access), builder.getInt64Ty());
  Value* matches =
      builder.CreateICmpEQ(builder.CreateLShr(address, kWordBits), builder.getInt64(tag));
  Instruction* then_end = nullptr;
  Instruction* else_end = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(matches, access.getIterator(), &then_end, &else_end);
  Instruction* copy = access.clone();
  copy->insertBefore(then_end->getIterator());
  if (!access.use_empty()) {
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
  explicit ArrayPlanner(llvm::Function& kernel)
      : kernel_(kernel), escaped_shared_(escaped_shared_variables(kernel)) {}

  std::vector<WordArray> run() {
    place_variables();
    // All are traced before any is rewritten, which would hide where loaded pointers came from.
    std::vector<std::pair<Instruction*, Homes>> accesses;
    for (Instruction* access :
         find_all<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(
             kernel_)) {
      Homes homes = homes_of(*access);
      if (access->isAtomic()) keep_shared_homes(*access, homes);
      accesses.emplace_back(access, std::move(homes));
    }
    for (const auto& [access, homes] : accesses) {
      for (const unsigned array : homes.arrays) {
        const bool is_certain = !homes.device && array == *homes.arrays.rbegin();
        move_to_array(is_certain ? *access : *split_on_tag(*access, tag_of(array)), array,
                      arrays_[array]);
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

  std::uint64_t tag_of(unsigned array) const {
    return (arrays_[array].shared ? kFirstSharedTag : kFirstArrayTag) + array;
  }

  // finish_atomics() has made the atomics on locals plain. SPIR-V's take whole words of an array.
  void keep_shared_homes(const Instruction& atomic, Homes& homes) {
    std::erase_if(homes.arrays, [&](unsigned array) { return !arrays_[array].shared; });
    const std::uint32_t bits = atomic.getDataLayout().getTypeSizeInBits(atomic.getAccessType());
    for (const unsigned number : homes.arrays) {
      if (atomic_bits_.try_emplace(number, bits).first->second != bits) {
        refuse(atomic, "on Vulkan, one Shared array cannot have both 32- and 64-bit atomics");
      }
      WordArray& array = arrays_[number];
      array.words = llvm::divideCeil(array.words * array.word_bits, bits);
      array.word_bits = bits;
    }
  }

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
    llvm::getUnderlyingObjects(address_of(access), objects, nullptr, 0);
    Homes homes;
    for (const Value* object : objects) {
      if (const auto* found = places_.find(const_cast<Value*>(object)); found != places_.end()) {
        homes.arrays.insert(found->second.array);
      } else if (!llvm::isa<llvm::ConstantData>(object)) {
        homes.device = true;
        const bool is_generic = object->getType()->getPointerAddressSpace() == 0;
        if (!is_generic) continue;
        if (escaped_) homes.arrays.insert(*escaped_);
        for (const Value* shared : escaped_shared_) {
          homes.arrays.insert(places_.lookup(const_cast<Value*>(shared)).array);
        }
      }
    }
    return homes;
  }

  void give_address(Value& variable, const Place& place) const {
    llvm::IRBuilder<> builder(kernel_.getContext());
    Value* address = builder.CreateIntToPtr(
        builder.getInt64((tag_of(place.array) << kWordBits) + place.offset), variable.getType());
    variable.replaceAllUsesWith(address);  // No two kernels have a shared variable in common.
    if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(&variable)) local->eraseFromParent();
  }

  llvm::Function& kernel_;
  std::vector<const Value*> escaped_shared_;
  std::vector<WordArray> arrays_;
  llvm::DenseMap<unsigned, std::uint32_t> atomic_bits_;
  llvm::MapVector<Value*, Place> places_;
  std::optional<unsigned> escaped_;
};

}  // namespace

bool may_be_shared(llvm::Function& kernel, const Value* address) {
  llvm::SmallVector<const Value*> objects;
  llvm::getUnderlyingObjects(address, objects, nullptr, 0);
  return llvm::any_of(objects, [&](const Value* object) {
    const unsigned space = object->getType()->getPointerAddressSpace();
    return space == kSharedSpace || (space == 0 && !escaped_shared_variables(kernel).empty());
  });
}

std::vector<WordArray> move_to_arrays(llvm::Function& kernel) { return ArrayPlanner(kernel).run(); }

}  // namespace kiln::compiler::vulkan

#include "compiler/gpu/memory.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <map>

#include "compiler/item.hpp"
#include "platform/fail.hpp"

namespace kiln::compiler {
namespace {

using llvm::AtomicOrdering;
using llvm::Instruction;

std::vector<Instruction*> atomics_of(llvm::Function& function) {
  std::vector<Instruction*> atomics;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (instruction.isAtomic()) atomics.push_back(&instruction);
  }
  return atomics;
}

// Whether `fill` is all that writes to `pointer`, and the address goes nowhere else.
bool is_only_read(const llvm::Value& pointer, const llvm::MemCpyInst& fill) {
  return llvm::all_of(pointer.uses(), [&](const llvm::Use& use) {
    const auto* user = llvm::cast<Instruction>(use.getUser());
    if (llvm::isa<llvm::GetElementPtrInst>(user)) return is_only_read(*user, fill);
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(user)) return load->isSimple();
    if (const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(user)) {
      return !copy->isVolatile() && (copy == &fill || &use == &copy->getRawSourceUse());
    }
    return user->isLifetimeStartOrEnd();
  });
}

// Removes one whole copy of an argument. Returns whether there was one.
bool remove_copy_of(llvm::Argument& argument) {
  for (llvm::User* user : argument.users()) {
    auto* fill = llvm::dyn_cast<llvm::MemCpyInst>(user);
    auto* copy = fill == nullptr ? nullptr : llvm::dyn_cast<llvm::AllocaInst>(fill->getRawDest());
    if (copy == nullptr || copy->getAlign() > sizeof(std::uint64_t) ||
        !is_only_read(*copy, *fill)) {
      continue;
    }
    const std::optional<llvm::APInt> bytes = fill->getLengthInBytes();
    const std::optional<llvm::TypeSize> size = copy->getAllocationSize(copy->getDataLayout());
    if (!bytes || !size || *bytes != size->getFixedValue()) continue;
    fill->eraseFromParent();
    for (llvm::User* other : llvm::make_early_inc_range(copy->users())) {
      auto* marker = llvm::cast<Instruction>(other);
      if (marker->isLifetimeStartOrEnd()) marker->eraseFromParent();
    }
    copy->replaceAllUsesWith(&argument);
    copy->eraseFromParent();
    return true;
  }
  return false;
}

void move_local(llvm::AllocaInst& local, unsigned space) {
  llvm::IRBuilder<> builder(&local);
  llvm::AllocaInst* moved =
      builder.CreateAlloca(local.getAllocatedType(), space, local.getArraySize());
  moved->setAlignment(local.getAlign());
  for (llvm::User* user : llvm::make_early_inc_range(local.users())) {
    auto* marker = llvm::cast<Instruction>(user);
    if (!marker->isLifetimeStartOrEnd()) continue;
    llvm::IRBuilder<>(marker).CreateIntrinsic(llvm::cast<llvm::CallInst>(marker)->getIntrinsicID(),
                                              {moved->getType()}, {moved});
    marker->eraseFromParent();
  }
  local.replaceAllUsesWith(builder.CreateAddrSpaceCast(moved, local.getType()));
  local.eraseFromParent();
}

// PTX has no forward declarations and no arithmetic in initialisers, and LLVM ends the process
// when it meets the need for either.
class TableChecker {
 public:
  void check(const llvm::GlobalVariable& table) {
    const auto [state, is_new] = finished_.try_emplace(&table, false);
    if (!is_new && !state->second) refuse_table(table, "its pointers lead back to itself");
    if (is_new) check(table, *table.getInitializer(), 0);
    state->second = true;
  }

 private:
  [[noreturn]] static void refuse_table(const llvm::GlobalVariable& table, const char* reason) {
    fail(ErrorCode::compile_failed, "{}: error: a constant is not supported on a GPU, since {}",
         table.getParent()->getSourceFileName(), reason);
  }

  static const llvm::GlobalVariable* table_behind(const llvm::Constant& part,
                                                  const llvm::DataLayout& layout) {
    if (!part.getType()->isPointerTy()) return nullptr;
    std::int64_t offset = 0;
    return llvm::dyn_cast<llvm::GlobalVariable>(
        llvm::GetPointerBaseWithConstantOffset(&part, offset, layout));
  }

  void check(const llvm::GlobalVariable& table, const llvm::Constant& part, std::uint64_t offset) {
    const llvm::DataLayout& layout = table.getDataLayout();
    llvm::Type* type = part.getType();
    if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
      for (unsigned i = 0; i < record->getNumElements(); ++i) {
        check(table, *part.getAggregateElement(i),
              offset + layout.getStructLayout(record)->getElementOffset(i));
      }
    } else if (type->isArrayTy()) {
      // The elements of plain data are all alike, so the first stands for them.
      const std::uint64_t count = type->getArrayNumElements();
      const std::uint64_t distinct = llvm::isa<llvm::ConstantData>(part) && count > 0 ? 1 : count;
      for (unsigned i = 0; i < distinct; ++i) {
        check(table, *part.getAggregateElement(i),
              offset + (i * layout.getTypeAllocSize(type->getArrayElementType())));
      }
    } else if (const llvm::GlobalVariable* other = table_behind(part, layout)) {
      if (offset % sizeof(std::uint64_t) != 0 ||
          layout.getTypeAllocSize(table.getValueType()) % sizeof(std::uint64_t) != 0) {
        refuse_table(table, "it packs a pointer among smaller members");
      }
      check(*other);
    } else if (!llvm::isa<llvm::ConstantData>(part) ||
               !(type->isPointerTy() || type->isFloatTy() || type->isDoubleTy() ||
                 (type->isIntegerTy() && layout.getTypeSizeInBits(type) <= 64 &&
                  layout.getTypeSizeInBits(type) == layout.getTypeAllocSizeInBits(type)))) {
      refuse_table(table, "it holds something other than plain numbers and addresses");
    }
  }

  std::map<const llvm::GlobalVariable*, bool> finished_;
};

void move_table(llvm::GlobalVariable& table) {
  auto* moved = new llvm::GlobalVariable(*table.getParent(), table.getValueType(), true,
                                         llvm::GlobalValue::InternalLinkage, table.getInitializer(),
                                         "kiln_table", &table, llvm::GlobalValue::NotThreadLocal,
                                         kGlobalSpace);
  moved->setAlignment(table.getPointerAlignment(table.getDataLayout()));
  moved->setUnnamedAddr(table.getUnnamedAddr());
  table.replaceAllUsesWith(llvm::ConstantExpr::getAddrSpaceCast(moved, table.getType()));
  table.eraseFromParent();
}

// LLVM 22 drops the order of an update when it writes PTX, but keeps fences.
void relax(llvm::AtomicRMWInst& update) {
  const AtomicOrdering order = update.getOrdering();
  const bool is_total = order == AtomicOrdering::SequentiallyConsistent;
  llvm::IRBuilder<> builder(&update);
  if (llvm::isReleaseOrStronger(order)) {
    builder.CreateFence(is_total ? order : AtomicOrdering::Release, update.getSyncScopeID());
  }
  builder.SetInsertPoint(update.getNextNode());
  if (llvm::isAcquireOrStronger(order)) {
    builder.CreateFence(AtomicOrdering::Acquire, update.getSyncScopeID());
  }
  update.setOrdering(AtomicOrdering::Monotonic);
}

void make_plain(Instruction& atomic) {
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&atomic)) {
    llvm::lowerAtomicRMWInst(update);
  } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&atomic)) {
    llvm::lowerAtomicCmpXchgInst(swap);
  } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&atomic)) {
    load->setAtomic(AtomicOrdering::NotAtomic);
  } else {
    llvm::cast<llvm::StoreInst>(atomic).setAtomic(AtomicOrdering::NotAtomic);
  }
}

void make_plain_if(llvm::Value* condition, Instruction& atomic) {
  Instruction* then_end = nullptr;
  Instruction* else_end = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(condition, atomic.getIterator(), &then_end, &else_end);
  Instruction* plain = atomic.clone();
  plain->insertBefore(then_end->getIterator());
  if (!atomic.getType()->isVoidTy()) {
    llvm::PHINode* result = llvm::IRBuilder<>(&atomic).CreatePHI(atomic.getType(), 2);
    atomic.replaceAllUsesWith(result);
    result->addIncoming(plain, then_end->getParent());
    result->addIncoming(&atomic, else_end->getParent());
  }
  atomic.moveBefore(else_end->getIterator());
  make_plain(*plain);
}

}  // namespace

void read_arguments_in_place(llvm::Function& item, const Signature& signature) {
  unsigned position = signature.index_rank;
  for (const Slot& slot : lay_out_arguments(signature).slots) {
    bool more = slot.kind == ParameterKind::value && !passed_directly(slot);
    while (more) more = remove_copy_of(*item.getArg(position));
    position += parameter_count(slot);
  }
}

void place_variables(llvm::Module& module) {
  const unsigned local_space = module.getDataLayout().getAllocaAddrSpace();
  std::vector<llvm::AllocaInst*> locals;
  for (llvm::Function& function : module) {
    for (Instruction& instruction : llvm::instructions(function)) {
      auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (local != nullptr && local->getAddressSpace() != local_space) locals.push_back(local);
    }
  }
  for (llvm::AllocaInst* local : locals) move_local(*local, local_space);

  TableChecker checker;
  for (const llvm::GlobalVariable& table : module.globals()) checker.check(table);
  for (llvm::GlobalVariable& table : llvm::make_early_inc_range(module.globals())) {
    move_table(table);
  }
}

void normalise_atomics(llvm::Function& function, const GpuShim& shim) {
  const llvm::SyncScope::ID scope = shim.device_scope(function.getContext());
  for (Instruction* atomic : atomics_of(function)) {
    llvm::setAtomicSyncScopeID(atomic, scope);
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(atomic)) relax(*update);
  }
}

void finish_atomics(llvm::Function& function, const GpuShim& shim) {
  const auto is_local = [](const llvm::Value* object) {
    return llvm::isa<llvm::AllocaInst>(object);
  };
  const auto is_not_local = [](const llvm::Value* object) {
    const unsigned space = object->getType()->getPointerAddressSpace();
    return space == kGlobalSpace || space == kSharedSpace;
  };
  for (Instruction* atomic : atomics_of(function)) {
    if (llvm::isa<llvm::FenceInst>(atomic)) continue;
    llvm::Value* pointer = atomic->getOperand(llvm::isa<llvm::StoreInst>(atomic) ? 1 : 0);
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
    if (llvm::all_of(objects, is_local)) {
      make_plain(*atomic);
      continue;
    }
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(atomic)) shim.allow_native(*update);
    if (pointer->getType()->getPointerAddressSpace() == 0 && !llvm::all_of(objects, is_not_local)) {
      llvm::IRBuilder<> builder(atomic);
      make_plain_if(shim.is_local(builder, pointer), *atomic);
    }
  }
}

}  // namespace kiln::compiler

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "tests/standins/hip/host_kernel.hpp"
#include "tests/standins/hip/lowering.hpp"

namespace standin::hip {
namespace {

using llvm::Instruction;
using llvm::Value;

// Such pointers have 32 bits on the GPU and 64 here, so they must stay out of memory and integers.
bool has_short_pointer(llvm::Type* type) {
  if (!type->isPointerTy()) return llvm::any_of(type->subtypes(), has_short_pointer);
  const auto space = static_cast<Space>(type->getPointerAddressSpace());
  return space != Space::flat && space != Space::global && space != Space::constant;
}

Value* translate(Instruction& user, Value* pointer, Value* bytes, llvm::Align alignment,
                 Access access) {
  const auto space = static_cast<Space>(pointer->getType()->getPointerAddressSpace());
  if (has_short_pointer(pointer->getType()) && space != Space::lds && space != Space::scratch) {
    refuse_ir(user, "this address space");
  }
  llvm::IRBuilder<> builder(&user);
  return call_host(builder, builder.getPtrTy(), hooks::translate,
                   {pointer, builder.CreateZExt(bytes, builder.getInt64Ty()),
                    builder.getInt32(alignment.value()), enumerator(builder, space),
                    enumerator(builder, access)});
}

template <class Operation>
void redirect(Operation& operation, llvm::Type* type, Access access) {
  if (has_short_pointer(type)) refuse_ir(operation, "a 32-bit pointer in memory");
  const std::uint64_t bytes = operation.getDataLayout().getTypeStoreSize(type);
  operation.setOperand(
      Operation::getPointerOperandIndex(),
      translate(operation, operation.getPointerOperand(),
                llvm::IRBuilder<>(&operation).getInt64(bytes), operation.getAlign(), access));
  operation.setAlignment(llvm::Align(1));
}

// Most loads are of arguments, and checking those here saves much time.
bool reads_within_argument(const llvm::LoadInst& load) {
  const llvm::DataLayout& layout = load.getDataLayout();
  llvm::APInt offset(layout.getIndexTypeSizeInBits(load.getPointerOperandType()), 0);
  const auto* argument = llvm::dyn_cast<llvm::Argument>(
      load.getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true));
  return argument != nullptr && argument->hasByRefAttr() && !offset.isNegative() &&
         !load.isAtomic() && !has_short_pointer(load.getType()) &&
         offset.getZExtValue() + layout.getTypeStoreSize(load.getType()) <=
             layout.getTypeAllocSize(argument->getParamByRefType());
}

Access access_of(const llvm::AtomicRMWInst& atomic) {
  return atomic.isFloatingPointOperation() && atomic.hasMetadata("amdgpu.no.fine.grained.memory")
             ? Access::coarse_atomic_write
             : Access::atomic_write;
}

void lower_block_operation(llvm::MemIntrinsic& operation) {
  Value* bytes = operation.getLength();
  Value* to = translate(operation, operation.getRawDest(), bytes,
                        operation.getDestAlign().valueOrOne(), Access::write);
  llvm::IRBuilder<> builder(&operation);
  if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&operation)) {
    Value* from = translate(operation, copy->getRawSource(), bytes,
                            copy->getSourceAlign().valueOrOne(), Access::read);
    builder.CreateMemMove(to, {}, from, {}, bytes);
  } else {
    builder.CreateMemSet(to, llvm::cast<llvm::MemSetInst>(operation).getValue(), bytes, {});
  }
  operation.eraseFromParent();
}

// Threads switch only inside hooks, so an atomic needs no more than a plain access.
void lower_access(Instruction& instruction) {
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    if (reads_within_argument(*load)) return;
    redirect(*load, load->getType(), load->isAtomic() ? Access::atomic_read : Access::read);
    load->setAtomic(llvm::AtomicOrdering::NotAtomic);
  } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    redirect(*store, store->getValueOperand()->getType(),
             store->isAtomic() ? Access::atomic_write : Access::write);
    store->setAtomic(llvm::AtomicOrdering::NotAtomic);
  } else if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    redirect(*update, update->getType(), access_of(*update));
    llvm::lowerAtomicRMWInst(update);
  } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    redirect(*swap, swap->getNewValOperand()->getType(), Access::atomic_write);
    llvm::lowerAtomicCmpXchgInst(swap);
  } else if (auto* operation = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    lower_block_operation(*operation);
  } else if (llvm::isa<llvm::FenceInst>(instruction) || instruction.isLifetimeStartOrEnd()) {
    instruction.eraseFromParent();
  } else if (llvm::isa<llvm::IntToPtrInst>(instruction) &&
             has_short_pointer(instruction.getType())) {
    refuse_ir(instruction, "a 32-bit pointer made from an integer");
  }
}

// Adds a variable to a segment of `used` bytes, and returns its offset.
std::uint64_t reserve(std::uint64_t& used, const Value& variable, std::uint64_t bytes,
                      llvm::Align alignment) {
  if (alignment.value() > kMaxVariableAlignment) refuse_ir(variable, "so large an alignment");
  const std::uint64_t offset = llvm::alignTo(used, alignment);
  used = offset + bytes;
  return offset;
}

Value* address_in(llvm::Function& function, Query segment, std::uint64_t offset, llvm::Type* type) {
  llvm::IRBuilder<> builder(&function.getEntryBlock().front());
  return builder.CreateConstGEP1_64(builder.getInt8Ty(), ask(builder, segment, type), offset);
}

void lower_lds(llvm::GlobalVariable& variable, std::uint64_t& used) {
  if (!variable.hasInitializer() || !llvm::isa<llvm::UndefValue>(variable.getInitializer())) {
    refuse_ir(variable, "LDS that is dynamic or has an initial value");
  }
  const llvm::DataLayout& layout = variable.getDataLayout();
  const std::uint64_t offset =
      reserve(used, variable, layout.getTypeAllocSize(variable.getValueType()),
              layout.getPreferredAlign(&variable));
  llvm::convertUsersOfConstantsToInstructions({&variable});
  for (llvm::Use& use : llvm::make_early_inc_range(variable.uses())) {
    auto* user = llvm::dyn_cast<Instruction>(use.getUser());
    if (user == nullptr) refuse_ir(variable, "a constant that points to LDS");
    use.set(address_in(*user->getFunction(), Query::lds, offset, variable.getType()));
  }
  variable.eraseFromParent();
}

// A kernel without a dynamic stack has no recursion, so each alloca can have one fixed place.
void lower_alloca(llvm::AllocaInst& variable, std::uint64_t& used) {
  if (!variable.isStaticAlloca()) refuse_ir(variable, "a dynamic alloca");
  const std::uint64_t offset = reserve(
      used, variable, *variable.getAllocationSize(variable.getDataLayout()), variable.getAlign());
  variable.replaceAllUsesWith(
      address_in(*variable.getFunction(), Query::scratch, offset, variable.getType()));
  variable.eraseFromParent();
}

llvm::SmallVector<Instruction*> instructions_of(llvm::Function& function) {
  return llvm::SmallVector<Instruction*>(llvm::make_pointer_range(llvm::instructions(function)));
}

}  // namespace

void lower_accesses(llvm::Function& function) {
  for (Instruction* instruction : instructions_of(function)) lower_access(*instruction);
}

VariableSizes lower_variables(llvm::Module& module) {
  VariableSizes sizes;
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    if (static_cast<Space>(variable.getAddressSpace()) == Space::lds) {
      lower_lds(variable, sizes.lds_bytes);
    } else if (!variable.isConstant() || !variable.hasInitializer()) {
      refuse_ir(variable, "a global variable that is no constant");
    }
  }
  for (llvm::Function& function : module) {
    for (Instruction* instruction : instructions_of(function)) {
      if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(instruction)) {
        lower_alloca(*variable, sizes.scratch_bytes);
      }
    }
  }
  return sizes;
}

}  // namespace standin::hip

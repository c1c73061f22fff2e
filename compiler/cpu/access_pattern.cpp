#include "compiler/cpu/access_pattern.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>
#include <set>

#include "compiler/cpu/certain.hpp"
#include "compiler/item.hpp"
#include "compiler/passes/arguments.hpp"

namespace kiln::compiler {
namespace {

using llvm::Instruction;

constexpr std::int64_t kViewSpacing = std::int64_t{1} << 48;

struct Access {
  Instruction* instruction;
  std::int64_t bytes;
  std::int64_t address;
  std::vector<std::int64_t> stepped;  // The address at the next index along each axis.
};

// Computes addresses for one item in the middle of made-up tensors. Unlike algebra, that sees
// through clamped and wrapped indices, casts, and indices that are flattened by hand.
class Probe {
 public:
  // `axis` is the one to take a step along, if it is any. In a row, it sees the first item.
  Probe(llvm::Function& item, const Signature& signature, int axis, bool is_row = false)
      : layout_(item.getDataLayout()), word_(llvm::Type::getInt64Ty(item.getContext())) {
    constexpr std::int64_t kExtent = 1000;
    llvm::Argument* next = item.arg_begin();
    const auto give = [&](std::int64_t number) {
      llvm::Type* type = next->getType()->isPointerTy() ? word_ : next->getType();
      if (type->isIntegerTy()) known_[next] = llvm::ConstantInt::get(type, number, false, true);
      ++next;
    };
    if (is_row) {
      give(0);
      give(kExtent);
    }
    for (int i = 0; i < signature.index_rank; ++i) give(100 + (20 * i) + (i == axis ? 1 : 0));
    std::int64_t base = 0;
    for (const Slot& slot : lay_out_arguments(signature).slots) {
      give(passed_directly(slot) ? kExtent : base += kViewSpacing);
      if (slot.kind == ParameterKind::field) {
        next += kFieldWords - 1;
        continue;
      }
      for (int i = 0; i < slot.rank; ++i) give(kExtent);
      for (int i = 0; i < slot.rank; ++i) {
        std::uint64_t stride = slot.element.size();
        for (int later = i + 1; later < slot.rank; ++later) stride *= kExtent;
        give(static_cast<std::int64_t>(stride));
      }
    }
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&item)) {
      for (Instruction& instruction : *block) {
        auto* phi = is_row ? llvm::dyn_cast<llvm::PHINode>(&instruction) : nullptr;
        known_[&instruction] = phi != nullptr ? first_known(*phi) : fold(instruction);
      }
    }
  }

  std::optional<std::int64_t> number(llvm::Value* value) const {
    const auto* integer = llvm::dyn_cast_or_null<llvm::ConstantInt>(constant(value));
    return integer != nullptr ? integer->getValue().trySExtValue() : std::nullopt;
  }

 private:
  llvm::Constant* constant(llvm::Value* value) const {
    auto* literal = llvm::dyn_cast<llvm::ConstantInt>(value);
    return literal != nullptr ? literal : known_.lookup(value);
  }

  llvm::Constant* first_known(llvm::PHINode& phi) const {
    for (llvm::Value* value : phi.incoming_values()) {
      if (llvm::Constant* found = constant(value)) return found;
    }
    return nullptr;
  }

  // An address is held as an integer.
  llvm::Constant* fold_address(llvm::GetElementPtrInst& step) const {
    const std::optional<std::int64_t> base = number(step.getPointerOperand());
    if (!base) return nullptr;
    llvm::APInt address(64, *base, true);
    const auto index = [&](llvm::Value& value, llvm::APInt& result) {
      const std::optional<std::int64_t> found = number(&value);
      result = llvm::APInt(64, found.value_or(0), true);
      return found.has_value();
    };
    return llvm::cast<llvm::GEPOperator>(step).accumulateConstantOffset(layout_, address, index)
               ? llvm::ConstantInt::get(word_, address)
               : nullptr;
  }

  llvm::Constant* fold(Instruction& instruction) const {
    if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      return fold_address(*step);
    }
    if (!instruction.getType()->isIntegerTy() ||
        !llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::ICmpInst, llvm::SelectInst,
                   llvm::FreezeInst, llvm::MinMaxIntrinsic>(instruction)) {
      return nullptr;
    }
    llvm::SmallVector<llvm::Constant*> operands;
    for (llvm::Value* operand : instruction.operand_values()) {
      auto* callee = llvm::dyn_cast<llvm::Function>(operand);
      if (callee == nullptr && !(operand->getType()->isIntegerTy() && number(operand))) {
        return nullptr;
      }
      operands.push_back(callee != nullptr ? callee : constant(operand));
    }
    return llvm::ConstantFoldInstOperands(&instruction, operands, layout_);
  }

  const llvm::DataLayout& layout_;
  llvm::Type* word_;
  llvm::DenseMap<const llvm::Value*, llvm::Constant*> known_;
};

// The loads and stores whose addresses follow from the item's parameters.
std::vector<Access> find_accesses(llvm::Function& item, const Signature& signature) {
  const Probe here(item, signature, -1);
  std::vector<Probe> steps;
  steps.reserve(signature.index_rank);
  for (int axis = 0; axis < signature.index_rank; ++axis) steps.emplace_back(item, signature, axis);
  std::vector<Access> accesses;
  for (Instruction& instruction : llvm::instructions(item)) {
    llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
    const std::optional<std::int64_t> address =
        pointer != nullptr ? here.number(pointer) : std::nullopt;
    if (!address) continue;
    const std::uint64_t bytes =
        item.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&instruction));
    Access access{&instruction, static_cast<std::int64_t>(bytes), *address, {}};
    for (const Probe& step : steps)
      access.stepped.push_back(step.number(pointer).value_or(*address));
    accesses.push_back(std::move(access));
  }
  return accesses;
}

void find_stencil(const std::vector<Access>& accesses, int rank, AccessPattern& pattern) {
  std::set<std::int64_t> addresses;
  for (const Access& access : accesses) addresses.insert(access.address);
  const auto is_reused = [&](const Access& access, int axis) {
    return access.stepped[axis] != access.address && addresses.contains(access.stepped[axis]);
  };
  for (int axis = 0; axis < rank - 1; ++axis) {
    if (llvm::none_of(accesses, [&](const Access& access) { return is_reused(access, axis); })) {
      continue;
    }
    pattern.stencil_axis = axis;
    std::map<std::int64_t, std::int64_t> leading;  // By view.
    for (const Access& access : accesses) {
      if (!is_reused(access, axis)) continue;
      std::int64_t& furthest = leading[access.address / kViewSpacing];
      furthest = std::max(furthest, access.stepped[axis]);
    }
    llvm::append_range(pattern.leading_loads, llvm::make_second_range(leading));
    // Neighbours along the later axes lie in the same tile, and count once.
    for (const Access& access : accesses) {
      if (llvm::none_of(llvm::seq(axis + 1, rank),
                        [&](int later) { return is_reused(access, later); })) {
        pattern.stencil_bytes += access.bytes;
      }
    }
    return;
  }
}

bool can_be_computed_anywhere(const llvm::Value* value, std::set<const llvm::Value*>& seen) {
  const auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction == nullptr || !seen.insert(value).second) return true;
  return llvm::isSafeToSpeculativelyExecute(instruction) &&
         llvm::all_of(instruction->operand_values(), [&](const llvm::Value* operand) {
           return can_be_computed_anywhere(operand, seen);
         });
}

// False if the item does anything else with the address.
bool collect_stores(llvm::Value& address, std::set<const Instruction*>& stores) {
  return llvm::all_of(address.uses(), [&](const llvm::Use& use) {
    if (llvm::isa<llvm::GetElementPtrInst>(use.getUser())) {
      return collect_stores(*use.getUser(), stores);
    }
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(use.getUser());
    stores.insert(store);
    return store != nullptr && store->isSimple() && store->getPointerOperand() == &address;
  });
}

std::optional<Output> as_output(llvm::Argument& view, const std::vector<Access>& accesses,
                                const llvm::DominatorTree& dominators) {
  std::set<const Instruction*> stores;
  if (!collect_stores(view, stores) || stores.empty()) return std::nullopt;
  std::map<std::int64_t, const Access*> by_address;
  for (const Access& access : accesses) {
    if (stores.contains(access.instruction)) by_address[access.address] = &access;
  }
  if (by_address.size() != stores.size()) return std::nullopt;

  const Access& first = *by_address.begin()->second;
  const std::int64_t step = first.stepped.back() - first.address;
  Output output;
  std::int64_t filled = 0;
  std::int64_t end = 0;
  std::set<const llvm::Value*> seen;
  for (const auto& [address, access] : by_address) {
    auto* store = llvm::cast<llvm::StoreInst>(access->instruction);
    if (!is_certain(*store, dominators) || access->stepped.back() - address != step ||
        !can_be_computed_anywhere(store->getPointerOperand(), seen)) {
      return std::nullopt;
    }
    // A store goes on from the one before, unless that ended a stretch.
    if (filled != 0 && address != end) return std::nullopt;
    if (filled == 0) output.stretches.push_back(store->getPointerOperand());
    end = address + access->bytes;
    filled += access->bytes;
    if (filled > step) return std::nullopt;
    if (filled == step) filled = 0;
    output.item_bytes += access->bytes;
    output.stores.push_back(store);
  }
  if (filled != 0) return std::nullopt;
  output.step_bytes = static_cast<std::uint32_t>(step);
  return output;
}

}  // namespace

AccessPattern find_access_pattern(llvm::Function& item, const Signature& signature,
                                  const Variant& variant) {
  AccessPattern pattern;
  if (signature.index_rank == 0) return pattern;
  const std::vector<Access> accesses = find_accesses(item, signature);
  find_stencil(accesses, signature.index_rank, pattern);

  const llvm::DominatorTree dominators(item);
  const ArgumentLayout layout = lay_out_arguments(signature);
  unsigned position = signature.index_rank;
  for (std::size_t i = 0; i < layout.slots.size(); ++i) {
    const Slot& slot = layout.slots[i];
    llvm::Argument& view = *item.getArg(position);
    position += parameter_count(slot);
    const Assumptions assumed = assumptions_of(variant, i);
    if (slot.kind != ParameterKind::view || !assumed.unaliased || !assumed.unit_stride) continue;
    if (std::optional<Output> output = as_output(view, accesses, dominators)) {
      output->path = slot.path;
      pattern.outputs.push_back(std::move(*output));
    }
  }
  return pattern;
}

void prefetch(llvm::IRBuilderBase& builder, llvm::Value* address, std::uint64_t bytes) {
  // To be read, into every cache, as data.
  builder.CreateIntrinsic(builder.getVoidTy(), llvm::Intrinsic::prefetch,
                          {builder.CreatePtrAdd(address, builder.getInt64(bytes)),
                           builder.getInt32(0), builder.getInt32(3), builder.getInt32(1)});
}

void prefetch_leading_loads(llvm::Function& packs, const Signature& signature,
                            const AccessPattern& pattern) {
  constexpr std::int64_t kLineBytes = 64;
  constexpr std::int64_t kAheadBytes = 2048;
  if (pattern.leading_loads.empty()) return;
  const Probe probe(packs, signature, -1, true);
  for (llvm::BasicBlock& block : packs) {
    std::set<std::int64_t> waiting(pattern.leading_loads.begin(), pattern.leading_loads.end());
    for (Instruction& instruction : block) {
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      if (load == nullptr || !load->getType()->isVectorTy()) continue;
      const std::int64_t address = probe.number(load->getPointerOperand()).value_or(0);
      const std::int64_t bytes = packs.getDataLayout().getTypeStoreSize(load->getType());
      const auto lead = waiting.lower_bound(address);
      if (lead == waiting.end() || *lead - bytes >= address) continue;
      waiting.erase(lead);
      llvm::IRBuilder<> builder(load);
      for (std::int64_t line = 0; line < bytes; line += kLineBytes) {
        prefetch(builder, load->getPointerOperand(), kAheadBytes + line);
      }
    }
  }
}

}  // namespace kiln::compiler

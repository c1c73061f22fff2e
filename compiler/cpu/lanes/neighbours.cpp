#include "compiler/cpu/lanes/neighbours.hpp"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>

namespace kiln::compiler::lanes {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr std::int64_t kLongestDenseStride = 16;  // In numbers.
constexpr std::int64_t kMostScatteredBytes = 32;

struct Access {
  Instruction* instruction;
  Value* address;
  Value* base;
  std::int64_t offset;
  std::int64_t bytes;
  llvm::Type* type;
};

bool is_private_sum(const llvm::AtomicRMWInst& update) {
  return update.getSyncScopeID() == llvm::SyncScope::SingleThread && update.use_empty() &&
         (update.getOperation() == llvm::AtomicRMWInst::FAdd ||
          update.getOperation() == llvm::AtomicRMWInst::Add);
}

std::optional<Access> plain_access(Instruction& instruction) {
  Value* address = nullptr;
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    if (is_private_sum(*update)) address = update->getPointerOperand();
  } else if (!instruction.isAtomic()) {
    address = llvm::getLoadStorePointerOperand(&instruction);
  }
  if (address == nullptr || instruction.isVolatile()) return {};
  const llvm::DataLayout& layout = instruction.getDataLayout();
  llvm::Type* type = instruction.getAccessType();
  const std::uint64_t bits = layout.getTypeSizeInBits(type);
  if (bits < 8 || !llvm::has_single_bit(bits)) return {};
  llvm::APInt offset(64, 0);
  Value* base = address->stripAndAccumulateConstantOffsets(layout, offset, true);
  return Access{&instruction, address, base, offset.getSExtValue(), std::int64_t(bits / 8), type};
}

// Within one item. Two items that touch one number without atomics have a race.
bool may_overlap(const Access& a, const Access& b) {
  if (a.base == b.base) return a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
  const Value* first = llvm::getUnderlyingObject(a.base);
  const Value* second = llvm::getUnderlyingObject(b.base);
  const auto is_apart = [](const Value* own, const Value* other) {
    return llvm::isIdentifiedFunctionLocal(own) &&
           llvm::isa<llvm::Argument, llvm::AllocaInst, llvm::GlobalVariable>(other);
  };
  return first == second || !(is_apart(first, second) || is_apart(second, first));
}

bool is_alike(const Access& a, const Access& b) {
  if (a.instruction->getOpcode() != b.instruction->getOpcode() || a.base != b.base) return false;
  const bool converts = !llvm::isa<llvm::AtomicRMWInst>(a.instruction) && !a.type->isPointerTy() &&
                        !b.type->isPointerTy();
  return converts ? a.bytes == b.bytes : a.type == b.type;
}

// The accesses after `first` that could be done with it: loads as early, and others as late.
// Nothing moves across a check, which may be what makes it safe.
std::vector<Access> find_companions(const Access& first,
                                    llvm::function_ref<bool(const Instruction&)> is_taken) {
  constexpr int kFarthest = 400;
  const bool loads = llvm::isa<llvm::LoadInst>(first.instruction);
  std::vector<Access> found{first};
  std::vector<Access> writes;
  Instruction* next = first.instruction->getNextNode();
  for (int seen = 0; next != nullptr && seen < kFarthest; next = next->getNextNode(), ++seen) {
    if (!next->mayReadOrWriteMemory()) continue;
    const std::optional<Access> access = plain_access(*next);
    if (!access) break;
    const auto overlaps = [&](const Access& other) { return may_overlap(*access, other); };
    if (!loads && llvm::any_of(found, overlaps)) break;
    if (is_alike(first, *access) && !is_taken(*next) && llvm::none_of(writes, overlaps)) {
      found.push_back(*access);
    } else if (loads && next->mayWriteToMemory()) {
      writes.push_back(*access);
    }
  }
  return found;
}

// The first access and those next to it without a gap, `most` at most, from the lowest up.
std::vector<Access> keep_consecutive(const std::vector<Access>& found, std::int64_t most) {
  std::vector<Access> run{found[0]};
  for (const std::int64_t step : {-found[0].bytes, found[0].bytes}) {
    while (std::ssize(run) < most) {
      const std::int64_t wanted = (step < 0 ? run.front() : run.back()).offset + step;
      const auto next = std::ranges::find(found, wanted, &Access::offset);
      if (next == found.end()) break;
      run.insert(step < 0 ? run.begin() : run.end(), *next);
    }
  }
  return run;
}

void hoist_address(Value* address, Instruction& before) {
  auto* step = llvm::dyn_cast<Instruction>(address);
  if (step == nullptr || step->getParent() != before.getParent() || step->comesBefore(&before)) {
    return;
  }
  hoist_address(step->getOperand(0), before);
  step->moveBefore(before.getIterator());
}

void bring_together(const std::vector<Access>& run, Instruction& earliest) {
  Instruction* anchor = &earliest;
  if (!llvm::isa<llvm::LoadInst>(earliest)) {
    for (const Access& access : run) {
      if (anchor->comesBefore(access.instruction)) anchor = access.instruction;
    }
  }
  for (const Access& access : run) hoist_address(access.address, *anchor);
  for (const Access& access : run) {
    if (access.instruction != anchor) access.instruction->moveBefore(anchor->getIterator());
  }
}

std::int64_t most_members(const Access& access, Shape shape) {
  const std::int64_t scattered = kMostScatteredBytes / access.bytes;
  if (shape.varying() || llvm::isa<llvm::AtomicRMWInst>(access.instruction)) return scattered;
  // A longer group would reach into the next lane's.
  const std::int64_t stride = std::abs(shape.stride / access.bytes);
  return stride <= kLongestDenseStride ? stride : scattered;
}

}  // namespace

bool Neighbours::is_dense() const {
  if (shape.varying() || shape.stride % number_bytes != 0) return false;
  const std::int64_t stride = std::abs(shape.stride / number_bytes);
  const std::int64_t count = std::ssize(members);
  if (stores()) return stride == count;
  return loads() && stride <= std::clamp<std::int64_t>(2 * count, 4, kLongestDenseStride);
}

NeighbourGroups::NeighbourGroups(const Flow& flow, const Shapes& shapes) {
  const auto is_taken = [&](const Instruction& access) { return of_.contains(&access); };
  for (llvm::BasicBlock* block : flow.blocks()) {
    for (Instruction* instruction : llvm::to_vector(llvm::make_pointer_range(*block))) {
      const std::optional<Access> first = plain_access(*instruction);
      if (!first || is_taken(*instruction) || shapes(instruction).uniform()) continue;
      const std::vector<Access> run = keep_consecutive(
          find_companions(*first, is_taken), most_members(*first, shapes(first->address)));
      bring_together(run, *instruction);
      Neighbours& group = groups_.emplace_back(Neighbours{.address = run[0].address,
                                                          .shape = shapes(first->address),
                                                          .number_bytes = first->bytes});
      for (const Access& access : run) {
        group.members.push_back(access.instruction);
        of_[access.instruction] = &group;
      }
    }
  }
}

}  // namespace kiln::compiler::lanes

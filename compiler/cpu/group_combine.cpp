#include "compiler/cpu/group_combine.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "compiler/passes/control_flow.hpp"
#include "compiler/passes/reductions.hpp"

namespace kiln::compiler {
namespace {

using llvm::Value;

// The same on every CPU, and so is the order of a sum.
constexpr unsigned kWidth = 8;

}  // namespace

Value* combine_array(llvm::IRBuilder<>& builder, const Combining& how, Value* numbers,
                     std::uint64_t count) {
  const Slot& slot = how.reduction;
  llvm::Constant* identity = reduction_identity(builder.getContext(), slot);
  llvm::Type* type = identity->getType();
  const llvm::Align alignment(slot.element.scalar.size);
  Value* identities = builder.CreateVectorSplat(kWidth, identity);
  const auto moved_up = [&](Value* vector, unsigned places) {
    return builder.CreateShuffleVector(identities, vector,
                                       llvm::createSequentialMask(kWidth - places, kWidth, 0));
  };
  const auto running_totals = [&](Value* vector) {
    for (unsigned places = 1; places < kWidth; places *= 2) {
      vector = combine(builder, slot, moved_up(vector, places), vector);
    }
    return vector;
  };

  // In a scan, each lane has the total so far. Otherwise each has a part of it.
  Value* carried = add_local(builder, identities->getType());
  builder.CreateStore(identities, carried);
  const std::uint64_t whole = count / kWidth * kWidth;
  emit_loop(builder, builder.getInt64(0), builder.getInt64(whole), builder.getInt64(kWidth),
            Unroll::freely, [&](Value* first) {
              Value* address = builder.CreateInBoundsGEP(type, numbers, first);
              Value* more = builder.CreateAlignedLoad(identities->getType(), address, alignment);
              Value* so_far = builder.CreateLoad(identities->getType(), carried);
              if (how.scans) {
                Value* sums = running_totals(more);
                builder.CreateAlignedStore(combine(builder, slot, so_far, moved_up(sums, 1)),
                                           address, alignment);
                more = builder.CreateShuffleVector(sums, std::vector<int>(kWidth, kWidth - 1));
              }
              builder.CreateStore(combine(builder, slot, so_far, more), carried);
            });
  Value* lanes = builder.CreateLoad(identities->getType(), carried);
  Value* total =
      builder.CreateExtractElement(how.scans ? lanes : running_totals(lanes), kWidth - 1);
  for (std::uint64_t rest = whole; rest < count; ++rest) {
    Value* address = builder.CreateConstInBoundsGEP1_64(type, numbers, rest);
    Value* more = builder.CreateLoad(type, address);
    if (how.scans) builder.CreateStore(total, address);
    total = combine(builder, slot, total, more);
  }
  return total;
}

}  // namespace kiln::compiler

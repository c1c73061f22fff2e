// Finds the cells of tiled fields that an item reaches at constant offsets from its own.
#pragma once

#include "compiler/cpu/near_cells.hpp"

namespace kiln::compiler {

/// One cell that an item reaches. Along each axis it lies `steps` boxes and `rest` cells ahead.
struct NearAccess {
  llvm::CallInst* mark;
  NearCells::Neighbour first;
  std::array<std::int64_t, device_abi::kMaxRank> rest{};
};

std::vector<NearAccess> find_near_accesses(llvm::Function& item, const Signature& signature,
                                           const Variant& variant, const CpuTools& tools);

}  // namespace kiln::compiler

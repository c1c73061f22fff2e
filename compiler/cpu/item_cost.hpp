#pragma once

#include <cstdint>

namespace llvm {
class Function;
}

namespace kiln::compiler {

/// How many instructions a call or an atomic counts for.
inline constexpr std::uint32_t kSlowInstruction = 20;
/// How many times the instructions of an item with loops count.
inline constexpr std::uint32_t kAssumedTrips = 4;

struct ItemCost {
  std::uint32_t instructions = 0;  ///< As device_abi::CpuEntry::item_cost.
  std::uint32_t float_operations = 0;
  bool has_loops = false;
};

ItemCost estimate_cost(const llvm::Function& item);

}  // namespace kiln::compiler

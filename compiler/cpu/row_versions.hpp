// A row of items, compiled once or twice, that suits the mode of each call.
#pragma once

#include <cstdint>

#include "compiler/cpu/access_pattern.hpp"
#include "compiler/cpu/item_cost.hpp"
#include "compiler/cpu/row.hpp"
#include "compiler/cpu/scatter.hpp"

namespace kiln::compiler {

/// Moves the item's code into a function that also takes a device_abi::CpuMode, as its last
/// parameter.
llvm::Function* add_mode_parameter(llvm::Function& item);

/// For an item that has been through plan_scatter.
Row add_scatter_row(llvm::Function& item, const Signature& signature, const ScatterPlan& plan,
                    const AccessPattern& pattern, const ItemCost& cost, const CpuTools& tools);

/// Gives `row` a second version, which writes whole cache lines of the outputs past the caches
/// under device_abi::kStream, if the item waits on memory more than it computes. Returns the bytes
/// that each item then streams, or 0.
std::uint32_t add_streaming(Row& row, llvm::Function& item, const Signature& signature,
                            const AccessPattern& pattern, const ItemCost& cost,
                            const CpuTools& tools);

}  // namespace kiln::compiler

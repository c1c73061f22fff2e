// Groups on the CPU: one thread runs each piece of the kernel over the whole group, in lanes.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/cpu/item_cost.hpp"
#include "compiler/cpu/row.hpp"
#include "compiler/cpu/scatter.hpp"

namespace kiln::compiler {

struct GroupRow {
  /// Its index counts groups, and it takes a device_abi::CpuMode after the slots' parameters.
  Row row;
  ScatterPlan scatter;
  ItemCost cost;  ///< Of one item.
};

/// Replaces `item`, which is specialised.
GroupRow add_group_row(llvm::Function& item, const Signature& signature, const Variant& variant,
                       const CpuTools& tools);

/// If `item` is a piece, turns the place that `row` gave it into the index that a failure reports.
void add_group_origin(llvm::IRBuilder<>& builder, const llvm::Function& item, llvm::Function& row,
                      std::vector<llvm::Value*>& index);

}  // namespace kiln::compiler

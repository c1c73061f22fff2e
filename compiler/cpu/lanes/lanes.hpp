// Whole-kernel vectorisation: consecutive work items run in step, one to each lane of a vector.
//
//   prepare, checks, locals   bring the item into a plain form
//   flow, shapes, strides     find what differs between lanes
//   hoist, neighbours         lift checks out of the row, and group accesses
//   cost                      chooses a width, or none
//   row_loop, control, ...    write the vector code, through a Pack
//   masks                     fits it to a CPU without mask registers
#pragma once

#include <cstdint>

#include "compiler/cpu/row.hpp"

namespace kiln::compiler::lanes {

inline constexpr std::int64_t kPackFailed = -1;

struct Packs {
  /// Takes a Row's parameters, for at least `fewest` items. Returns, as an i64, how many of them it
  /// ran, or kPackFailed. The caller runs the rest. Null if the item is to run without lanes.
  llvm::Function* function = nullptr;
  int lanes = 1;
  int fewest = 1;
  std::vector<std::string> notes;
};

/// `item` has an index, and is left as it is. `lanes` is 0, or a width to use whatever it costs.
Packs vectorise(llvm::Function& item, const Signature& signature, int lanes, const CpuTools& tools);

}  // namespace kiln::compiler::lanes

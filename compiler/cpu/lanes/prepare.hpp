#pragma once

#include <optional>
#include <string>

#include "compiler/cpu/row.hpp"

namespace llvm {
class Argument;
}

namespace kiln::compiler::lanes {

/// Brings a copy of an item into the form that Flow and Shapes take. Returns why it cannot run in
/// lanes, if it cannot.
std::optional<std::string> prepare(llvm::Function& item, const llvm::Argument& along,
                                   const CpuTools& tools);

}  // namespace kiln::compiler::lanes

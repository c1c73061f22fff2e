#pragma once

#include <kiln/image.hpp>

#include "compiler/cpu/row.hpp"

namespace llvm {
class Module;
}

namespace kiln::compiler {

/// Adds a copy of a kernel's item function, with the same parameters, in which what `variant`
/// assumes is folded in. Outside debug builds it is also simplified, and its short loops are
/// unrolled, so that the CPU's own passes see plain values and addresses.
llvm::Function* specialise_item(llvm::Module& module, const Signature& signature,
                                const Variant& variant, const CpuTools& tools);

}  // namespace kiln::compiler

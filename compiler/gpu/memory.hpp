// Fits portable code's locals, constant tables and atomics to a GPU's memory.
#pragma once

#include <kiln/signature.hpp>

#include "compiler/gpu/shim.hpp"

namespace kiln::compiler {

/// Reads a Vec, Mat or struct argument where it lies, in place of copies that are never written.
/// A copy that is indexed at run time would take local memory.
void read_arguments_in_place(llvm::Function& item, const Signature& signature);

/// Moves locals to the address space that the module's data layout names, and tables to global
/// memory. Refuses a table that some GPU's assembler cannot express.
void place_variables(llvm::Module& module);

/// Gives every atomic the device's scope, and makes updates relaxed, with fences for their order.
void normalise_atomics(llvm::Function& function, const GpuShim& shim);

/// After optimisation: makes atomics on locals plain, since the chips have none, and lets the rest
/// be native.
void finish_atomics(llvm::Function& function, const GpuShim& shim);

}  // namespace kiln::compiler

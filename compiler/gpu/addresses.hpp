// What a variant's assumptions say of the addresses that a kernel uses.
#pragma once

#include <kiln/image.hpp>
#include <kiln/signature.hpp>

namespace llvm {
class Function;
}

namespace kiln::compiler {

/// For a narrow variant: computes an item function's offsets into its views in 32 bits.
void narrow_offsets(llvm::Function& item, const Signature& signature);

/// Marks an optimised kernel's loads of what nothing writes during the launch. NVIDIA then uses
/// its read-only cache, and AMD its scalar unit.
void mark_read_only_loads(llvm::Function& kernel, const Signature& signature,
                          const Variant& variant);

/// Gives an optimised kernel's accesses the alignment that follows from that of the pointers which
/// it loads. Code generation then joins neighbouring ones.
void raise_alignments(llvm::Function& kernel);

}  // namespace kiln::compiler

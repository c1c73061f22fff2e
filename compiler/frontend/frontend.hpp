// Source to item functions. Neither front end inlines or checks them; passes/portable.hpp does.
#pragma once

#include <kiln/signature.hpp>
#include <memory>
#include <string>
#include <vector>

#include "image/compiler_interface.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace kiln::compiler {

/// The triple and data layout of portable modules. This target keeps any host's ABI out of the IR.
inline constexpr const char* kPortableTriple = "nvptx64-nvidia-cuda";

struct Translation {
  std::unique_ptr<llvm::Module> module;  ///< With an item function for each kernel.
  std::vector<Signature> kernels;
  std::vector<Dependency> dependencies;
  std::string warnings;
};

Translation translate_cpp(llvm::LLVMContext& context, const Source& source,
                          const CompileOptions& options);

/// Whether `source` is LLVM bitcode or IR text.
bool is_llvm_ir(const Source& source);

Translation translate_ir(llvm::LLVMContext& context, const Source& source);

}  // namespace kiln::compiler

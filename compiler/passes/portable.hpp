// The portable module: bitcode with one flat, checked item function per kernel, and no target.
#pragma once

#include <memory>
#include <span>

#include "compiler/frontend/frontend.hpp"

namespace kiln::compiler {

ModuleContents make_portable(Translation translation, const CompileOptions& options);

/// Reads back the item functions of `entries` alone, each with internal linkage.
std::unique_ptr<llvm::Module> load_portable(llvm::LLVMContext& context,
                                            const ModuleContents& contents,
                                            std::span<const Entry> entries);

}  // namespace kiln::compiler

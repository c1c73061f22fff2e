// What each target's folder provides.
#pragma once

#include <kiln/image.hpp>
#include <string_view>

#include "image/module_contents.hpp"

namespace llvm {
class Module;
}

namespace kiln::compiler {

struct TargetFamily {
  std::string_view names;  ///< For error messages.
  bool (*knows)(const Target& target);
  /// Fills in `image.code`. `module` holds the item functions of `image.entries`.
  void (*generate)(llvm::Module& module, const ModuleContents& contents, Image& image);
};

TargetFamily cpu_family();
TargetFamily nvptx_family();
TargetFamily amdgpu_family();
TargetFamily vulkan_family();
TargetFamily wasm_family();

const KernelInfo& kernel_of(const ModuleContents& contents, const Entry& entry);
const Signature& signature_of(const ModuleContents& contents, const Entry& entry);

}  // namespace kiln::compiler

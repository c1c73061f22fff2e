#pragma once

#include "compiler/vulkan/passes.hpp"
#include "compiler/vulkan/spirv_module.hpp"

namespace kiln::compiler::vulkan {

/// The module of a kernel that has been through every pass. Its entry point has the kernel's name.
Words write_shader(llvm::Function& kernel, const std::vector<WordArray>& arrays,
                   std::uint32_t pushed_words, Features& features, SpirvIds& ids);

}  // namespace kiln::compiler::vulkan

// Variants as people write and read them. describe_variant() is in <kiln/module_file.hpp>.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "image/module_contents.hpp"

namespace kiln {

struct Specialization {
  std::size_t kernel = 0;
  Variant variant;  ///< It fixes Const values and assumes nothing else.
};

/// Reads "smooth:r=2,wrap=true". Throws invalid_argument, or not_found for the kernel.
Specialization parse_specialization(std::string_view text, std::span<const KernelInfo> kernels,
                                    std::string_view module_name);

}  // namespace kiln

#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "image/module_contents.hpp"

namespace kiln {

/// One spelling for all names of a kernel: no spaces, no `std::` or `kiln::`, and among template
/// arguments fixed-width integer types, and Mat and View with their defaults written out.
std::string normalize_kernel_name(std::string_view name);

/// The index of the kernel that `name` means. Throws not_found with the names there are.
std::size_t find_kernel(std::span<const KernelInfo> kernels, std::string_view name,
                        std::string_view module_name);

}  // namespace kiln

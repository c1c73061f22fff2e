#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace kiln::compiler {

/// Adds a section that is not loaded to a 64-bit ELF file that the linker has just made.
void append_elf_section(std::vector<std::byte>& file, std::string_view name,
                        std::string_view bytes);

}  // namespace kiln::compiler

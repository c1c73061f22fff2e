// Embeds the module file that KILN_BUILTIN_MODULE names.
#include "core/modules/program.hpp"

__asm__(
    ".pushsection .rodata\n"
    ".hidden kiln_builtin_begin, kiln_builtin_end\n"
    ".globl kiln_builtin_begin, kiln_builtin_end\n"
    "kiln_builtin_begin:\n"
    ".incbin \"" KILN_BUILTIN_MODULE
    "\"\n"
    "kiln_builtin_end:\n"
    ".popsection\n");

extern "C" const std::byte kiln_builtin_begin[];
extern "C" const std::byte kiln_builtin_end[];

namespace kiln {

std::shared_ptr<Program> builtin_program(const CacheOptions& cache) {
  return Program::load({kiln_builtin_begin, kiln_builtin_end}, "Kiln's own kernels", cache);
}

}  // namespace kiln

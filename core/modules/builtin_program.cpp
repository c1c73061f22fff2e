// Embeds the module file that KILN_BUILTIN_MODULE names.
#include "core/modules/program.hpp"
#include "image/module_file.hpp"

#ifdef __wasm__
#pragma clang diagnostic ignored "-Wc23-extensions"
static const unsigned char kModule[] = {
#embed KILN_BUILTIN_MODULE
};
static const auto* const kiln_builtin_begin = reinterpret_cast<const std::byte*>(kModule);
static const auto* const kiln_builtin_end = kiln_builtin_begin + sizeof kModule;
#else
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
#endif

namespace kiln {

std::shared_ptr<Program> builtin_program(const DeviceInfo& device, const CacheOptions& cache) {
  const std::string name = "Kiln's own kernels";
  return std::make_shared<Program>(
      name, decode_own_module({kiln_builtin_begin, kiln_builtin_end}, name, device.targets), cache);
}

}  // namespace kiln

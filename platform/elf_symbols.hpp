// Edits the dynamic symbols of an ELF library, before it is loaded.
#pragma once

#include "platform/symbols.hpp"

namespace kiln::platform {

/// A copy of `file` with the bindings written into it.
std::vector<std::byte> bind_elf(std::span<const std::byte> file, const Bindings& bindings);

}  // namespace kiln::platform

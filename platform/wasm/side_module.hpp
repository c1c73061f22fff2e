// Reads a side module: WebAssembly's form of a shared library.
#pragma once

#include "platform/symbols.hpp"

namespace kiln::platform {

struct SideModule {
  /// Throws invalid_file with the reason.
  explicit SideModule(std::span<const std::byte> file);

  // What it needs of the runtime's memory and table of functions.
  std::uint32_t memory_bytes = 0;
  std::uint32_t memory_alignment = 1;
  std::uint32_t table_entries = 0;

  std::vector<Symbol> symbols;
};

}  // namespace kiln::platform

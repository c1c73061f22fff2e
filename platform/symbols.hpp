// The symbols of a shared library that is not loaded yet.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "platform/bytes.hpp"

namespace kiln::platform {

inline bool is_elf(std::span<const std::byte> bytes) {
  return as_text(bytes).starts_with("\177ELF");
}

inline bool is_wasm(std::span<const std::byte> bytes) {
  return as_text(bytes).starts_with(std::string_view("\0asm", 4));
}

/// Whether the bytes start as a library does, for any platform.
inline bool is_shared_library(std::span<const std::byte> bytes) {
  return is_elf(bytes) || is_wasm(bytes);
}

struct Symbol {
  std::string name;
  bool defined = false;
  bool is_function = false;
  bool weak = false;
};

/// Throws invalid_file with the reason, unless `file` is a whole library for this platform.
std::vector<Symbol> symbols_of(std::span<const std::byte> file);

/// What a library's symbols stand for, whatever the process exports under their names.
struct Bindings {
  std::map<std::string, const void*> functions;  ///< For symbols that it leaves undefined.
  std::set<std::string> own;                     ///< Those whose own definitions it must use.
};

}  // namespace kiln::platform

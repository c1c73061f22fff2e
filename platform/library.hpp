// Shared libraries, loaded at run time from files or from memory.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "platform/symbols.hpp"

namespace kiln::platform {

/// A loaded library, whose symbols no other library sees. It is unloaded with this object.
class Library {
 public:
  /// Loads a path, or a bare name from the system's search path. Throws not_found with the
  /// loader's own reason.
  static Library open(const std::string& name);

  /// Whether the process has already loaded a library of this name.
  static bool is_loaded(const std::string& name);

  /// Loads an ELF shared object, or in WebAssembly a side module. With `debuggable`, a debugger can
  /// read it while it is loaded. If KILN_IMAGE_DIR is set it is written there and kept, so that
  /// perf can name its functions. Throws invalid_file with the loader's reason, or io if no file
  /// can hold it.
  static Library from_bytes(std::span<const std::byte> code, bool debuggable = false);

  /// The same, but it never shares its variables with another load of these bytes.
  static Library private_copy(std::span<const std::byte> code, const Bindings& bindings);

  Library(Library&& other) noexcept;
  Library& operator=(Library&& other) noexcept;
  ~Library();

  /// The address of a symbol, or null.
  void* find(const char* symbol) const;

  /// Leaves the library loaded until the process ends. Symbols can still be found.
  void keep_loaded() { kept_ = true; }

 private:
  Library() = default;

  static Library from_new_file(std::span<const std::byte> elf, bool debuggable);
  static Library from_memory_file(std::span<const std::byte> elf, bool debuggable);
  static Library from_temporary_file(std::span<const std::byte> elf, bool debuggable);

  void* handle_ = nullptr;
  bool kept_ = false;
  int descriptor_ = -1;         // Of a memory file that a debugger may read.
  std::string temporary_path_;  // Of a file that a debugger may read.
  int owner_process_ = 0;       // A forked child leaves its parent's file alone.
};

/// The absolute path of the library or program that holds `address`, with links resolved. Empty if
/// there is none.
std::string library_path_of(const void* address);

}  // namespace kiln::platform

// Reads and edits the dynamic symbols of a shared library, before it is loaded.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::tvm {

bool is_shared_library(std::span<const std::byte> bytes);

class ElfSymbols {
 public:
  struct Symbol {
    std::string name;
    bool defined = false;
    bool is_function = false;
    bool weak = false;
    std::size_t offset = 0;  ///< Of its entry in the file.
  };

  /// Throws invalid_file with the reason, unless `file` is a whole library for this processor.
  explicit ElfSymbols(std::span<std::byte> file);

  const std::vector<Symbol>& symbols() const { return symbols_; }

  /// Makes an undefined symbol stand for `address`, whatever the process exports under its name.
  void resolve(const Symbol& symbol, const void* address);
  /// Makes the library use its own definition, whatever the process exports under its name.
  void protect(const Symbol& symbol);

 private:
  std::span<std::byte> file_;
  std::vector<Symbol> symbols_;
};

}  // namespace kiln::tvm

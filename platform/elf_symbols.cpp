#include "platform/elf_symbols.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "platform/fail.hpp"

namespace kiln::platform {
namespace {

using File = std::span<const std::byte>;

File part_of(File file, std::uint64_t offset, std::uint64_t bytes) {
  if (offset > file.size() || bytes > file.size() - offset) {
    fail(ErrorCode::invalid_file, "it is truncated or damaged: it has {} bytes, and names {} at {}",
         file.size(), bytes, offset);
  }
  return file.subspan(offset, bytes);
}

template <class T>
T read_record(File file, std::uint64_t table, std::uint64_t index = 0) {
  T value;
  std::memcpy(&value, part_of(file, table, (index + 1) * sizeof(T)).last(sizeof(T)).data(),
              sizeof(T));
  return value;
}

Elf64_Ehdr checked_header(File file) {
  if (is_wasm(file)) {
    fail(ErrorCode::invalid_file, "it is WebAssembly, which only the JavaScript runtime loads");
  }
  const auto header = read_record<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) {
    fail(ErrorCode::invalid_file, "it is not for x86-64, but for ELF machine {}", header.e_machine);
  }
  if (header.e_type != ET_DYN) {
    fail(ErrorCode::invalid_file,
         "it is an object file or a program; make a shared library with export_library");
  }
  // The loader maps what these name, and would crash where the file is too short.
  for (unsigned index = 0; index < header.e_phnum; ++index) {
    const auto segment = read_record<Elf64_Phdr>(file, header.e_phoff, index);
    part_of(file, segment.p_offset, segment.p_filesz);
  }
  part_of(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  return header;
}

std::string name_at(File names, std::uint64_t offset) {
  const File rest =
      part_of(names, offset, names.size() - std::min<std::uint64_t>(offset, names.size()));
  const auto* first = reinterpret_cast<const char*>(rest.data());
  return {first, std::find(first, first + rest.size(), '\0')};
}

struct PlacedSymbol {
  Symbol symbol;
  std::uint64_t offset = 0;  // Of its entry in the file.
};

std::vector<PlacedSymbol> read_symbols(File file) {
  const Elf64_Ehdr header = checked_header(file);
  for (unsigned index = 0; index < header.e_shnum; ++index) {
    const auto table = read_record<Elf64_Shdr>(file, header.e_shoff, index);
    if (table.sh_type != SHT_DYNSYM) continue;
    const auto strings = read_record<Elf64_Shdr>(file, header.e_shoff, table.sh_link);
    const File names = part_of(file, strings.sh_offset, strings.sh_size);
    std::vector<PlacedSymbol> symbols;
    for (std::uint64_t number = 1; number < table.sh_size / sizeof(Elf64_Sym); ++number) {
      const auto entry = read_record<Elf64_Sym>(file, table.sh_offset, number);
      symbols.push_back(
          {{name_at(names, entry.st_name), entry.st_shndx != SHN_UNDEF,
            ELF64_ST_TYPE(entry.st_info) == STT_FUNC, ELF64_ST_BIND(entry.st_info) == STB_WEAK},
           table.sh_offset + (number * sizeof(Elf64_Sym))});
    }
    return symbols;
  }
  fail(ErrorCode::invalid_file, "it has no section of dynamic symbols");
}

}  // namespace

std::vector<Symbol> symbols_of(File file) {
  std::vector<Symbol> symbols;
  for (PlacedSymbol& placed : read_symbols(file)) symbols.push_back(std::move(placed.symbol));
  return symbols;
}

std::vector<std::byte> bind_elf(File file, const Bindings& bindings) {
  std::vector<std::byte> bound(file.begin(), file.end());
  for (const auto& [symbol, offset] : read_symbols(file)) {
    auto entry = read_record<Elf64_Sym>(file, offset);
    const auto function = bindings.functions.find(symbol.name);
    if (symbol.defined && bindings.own.contains(symbol.name)) {
      entry.st_other = STV_PROTECTED;
    } else if (!symbol.defined && function != bindings.functions.end()) {
      // The loader looks a local symbol up nowhere, and adds nothing to an absolute one.
      entry.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
      entry.st_shndx = SHN_ABS;
      entry.st_value = reinterpret_cast<std::uintptr_t>(function->second);
    }
    std::memcpy(&bound[offset], &entry, sizeof entry);
  }
  return bound;
}

}  // namespace kiln::platform

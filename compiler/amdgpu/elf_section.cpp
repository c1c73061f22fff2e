#include "compiler/amdgpu/elf_section.hpp"

#include <elf.h>

#include <cstring>
#include <span>
#include <string>

namespace kiln::compiler {
namespace {

// Returns where the items start.
template <class Items>
std::size_t append(std::vector<std::byte>& file, const Items& items) {
  constexpr std::size_t kAlignment = 8;
  const std::size_t start = (file.size() + kAlignment - 1) / kAlignment * kAlignment;
  const auto bytes = std::as_bytes(std::span(items));
  file.resize(start);
  file.insert(file.end(), bytes.begin(), bytes.end());
  return start;
}

}  // namespace

void append_elf_section(std::vector<std::byte>& file, std::string_view name,
                        std::string_view bytes) {
  Elf64_Ehdr header{};
  std::memcpy(&header, file.data(), sizeof header);
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  std::memcpy(sections.data(), &file[header.e_shoff], sections.size() * sizeof(Elf64_Shdr));

  Elf64_Shdr& name_table = sections[header.e_shstrndx];
  std::string names(reinterpret_cast<const char*>(&file[name_table.sh_offset]), name_table.sh_size);
  Elf64_Shdr added{};
  added.sh_name = static_cast<Elf64_Word>(names.size());
  added.sh_type = SHT_PROGBITS;
  added.sh_offset = append(file, bytes);
  added.sh_size = bytes.size();
  added.sh_addralign = 1;
  names.append(name).push_back('\0');
  name_table.sh_offset = append(file, names);
  name_table.sh_size = names.size();
  sections.push_back(added);

  // Last, since HIP takes the end of the section headers for the end of the file.
  header.e_shoff = append(file, sections);
  ++header.e_shnum;
  std::memcpy(file.data(), &header, sizeof header);
}

}  // namespace kiln::compiler

#include <algorithm>

#include "platform/wasm/side_module.hpp"

namespace kiln::platform {
namespace {

enum class Section : std::uint8_t { custom = 0, imports = 2, exports = 7 };
enum class Kind : std::uint8_t { function, table, memory, global, tag };

// A number in LEB128.
std::uint32_t take_number(ByteReader& reader) {
  std::uint32_t number = 0;
  for (unsigned shift = 0; shift < 32; shift += 7) {
    const auto byte = reader.take<std::uint8_t>();
    number |= (byte & 0x7FU) << shift;
    if (byte < 0x80U) return number;
  }
  fail(ErrorCode::invalid_file, "it is damaged: a number has over 32 bits");
}

std::span<const std::byte> take_counted(ByteReader& reader) {
  return reader.take(take_number(reader));
}

std::string take_name(ByteReader& reader) { return std::string(as_text(take_counted(reader))); }

void skip_type(Kind kind, ByteReader& reader) {
  if (kind != Kind::function && kind != Kind::memory) reader.take(1);
  const bool has_maximum =
      (kind == Kind::table || kind == Kind::memory) && (reader.take<std::uint8_t>() & 1U) != 0;
  take_number(reader);
  if (has_maximum) take_number(reader);
}

void read_needs(ByteReader section, SideModule& module) {
  constexpr std::uint8_t kMemoryInfo = 1;
  constexpr std::uint32_t kMostAlignmentBits = 16;
  while (!section.rest().empty()) {
    const auto type = section.take<std::uint8_t>();
    ByteReader part(take_counted(section));
    if (type != kMemoryInfo) continue;
    module.memory_bytes = take_number(part);
    module.memory_alignment = 1U << std::min(take_number(part), kMostAlignmentBits);
    module.table_entries = take_number(part);
  }
}

void read_imports(ByteReader section, std::vector<Symbol>& symbols) {
  for (std::uint32_t left = take_number(section); left > 0; --left) {
    const std::string space = take_name(section);
    std::string name = take_name(section);
    const auto kind = section.take<Kind>();
    skip_type(kind, section);
    if (kind == Kind::function || space.starts_with("GOT.")) {
      symbols.push_back({.name = std::move(name), .is_function = space != "GOT.mem"});
    }
  }
}

// A side module imports those of its own symbols that another could replace.
void read_exports(ByteReader section, std::vector<Symbol>& symbols) {
  std::set<std::string> names;
  for (std::uint32_t left = take_number(section); left > 0; --left) {
    const std::string& name = *names.insert(take_name(section)).first;
    symbols.push_back({name, true, section.take<Kind>() == Kind::function});
    take_number(section);
  }
  std::erase_if(symbols, [&](const Symbol& s) { return !s.defined && names.contains(s.name); });
}

}  // namespace

SideModule::SideModule(std::span<const std::byte> file) {
  if (!is_wasm(file)) fail(ErrorCode::invalid_file, "it is native code, and not WebAssembly");
  ByteReader reader(file);
  reader.take<std::uint64_t>();
  bool is_side_module = false;
  while (!reader.rest().empty()) {
    const auto id = reader.take<Section>();
    ByteReader section(take_counted(reader));
    if (id == Section::imports) read_imports(section, symbols);
    if (id == Section::exports) read_exports(section, symbols);
    if (id == Section::custom && take_name(section) == "dylink.0") {
      is_side_module = true;
      read_needs(section, *this);
    }
  }
  if (!is_side_module) {
    fail(ErrorCode::invalid_file,
         "it is an object file or a program, and not a side module; link its objects with "
         "`wasm-ld -shared --experimental-pic --import-undefined`");
  }
}

std::vector<Symbol> symbols_of(std::span<const std::byte> file) { return SideModule(file).symbols; }

}  // namespace kiln::platform

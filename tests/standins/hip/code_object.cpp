#include "tests/standins/hip/code_object.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/AMDHSAKernelDescriptor.h>

#include <cstring>
#include <set>

#include "tests/standins/common/status.hpp"

namespace standin::hip {
namespace {

namespace elf = llvm::ELF;
using File = llvm::object::ELF64LEFile;
using Symbols = std::map<std::string, const File::Elf_Sym*>;
using llvm::msgpack::DocNode;
using llvm::msgpack::Type;

template <class... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (holds) return;
  violate(Status::invalid_image, "bad code object: {}",
          fmt::format(format, std::forward<Args>(args)...));
}

template <class T>
T take(llvm::Expected<T> value) {
  if (!value) require(false, "{}", llvm::toString(value.takeError()));
  return std::move(*value);
}

std::string chip_of(unsigned flags) {
  const std::map<unsigned, std::string> chips{
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX906, "gfx906"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX908, "gfx908"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX90A, "gfx90a"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX942, "gfx942"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX950, "gfx950"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX1030, "gfx1030"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX1100, "gfx1100"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX1101, "gfx1101"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX1151, "gfx1151"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX1200, "gfx1200"},
      {elf::EF_AMDGPU_MACH_AMDGCN_GFX1201, "gfx1201"},
  };
  const auto found = chips.find(flags & elf::EF_AMDGPU_MACH);
  return found != chips.end() ? found->second : "a chip that the stand-in does not know";
}

int version_of(const elf::Elf64_Ehdr& header) { return header.e_ident[elf::EI_ABIVERSION] + 2; }

elf::Elf64_Ehdr read_header(const void* image, const Chip& chip, int hip_major) {
  require(std::strncmp(static_cast<const char*>(image), elf::ElfMagic, 4) == 0,
          "it is no ELF file");
  elf::Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  require(header.getFileClass() == elf::ELFCLASS64 && header.getDataEncoding() == elf::ELFDATA2LSB,
          "its ELF class is not 64-bit little-endian");
  require(header.e_machine == elf::EM_AMDGPU, "its machine is {}, not AMDGPU", header.e_machine);
  require(header.e_ident[elf::EI_OSABI] == elf::ELFOSABI_AMDGPU_HSA, "its OS ABI is not HSA");
  require(header.e_type == elf::ET_DYN, "it is not linked as a shared object");

  const int version = version_of(header);
  if (version < 4 || version > (hip_major >= 6 ? 5 : 4)) {
    violate(Status::unsupported_image_version, "HIP {} cannot load a code object of version {}",
            hip_major, version);
  }
  if (chip_of(header.e_flags) != chip.name) {
    violate(Status::no_binary_for_gpu, "the code object is for {}, and the device is {}",
            chip_of(header.e_flags), chip.name);
  }
  if ((header.e_flags & elf::EF_AMDGPU_FEATURE_XNACK_V4) == elf::EF_AMDGPU_FEATURE_XNACK_ON_V4 ||
      (header.e_flags & elf::EF_AMDGPU_FEATURE_SRAMECC_V4) ==
          elf::EF_AMDGPU_FEATURE_SRAMECC_OFF_V4) {
    violate(Status::no_binary_for_gpu, "the code object needs other modes than those of {}",
            chip.full_name());
  }
  return header;
}

// The runtime takes the file to end with its table of sections, or with a section after that.
std::uint64_t size_of(const char* image, const elf::Elf64_Ehdr& header) {
  require(header.e_shoff != 0 && header.e_shentsize == sizeof(elf::Elf64_Shdr),
          "it has no table of sections");
  std::uint64_t size = header.e_shoff + header.e_shnum * sizeof(elf::Elf64_Shdr);
  for (unsigned i = 0; i < header.e_shnum; ++i) {
    elf::Elf64_Shdr section;
    std::memcpy(&section, image + header.e_shoff + i * sizeof section, sizeof section);
    if (section.sh_type != elf::SHT_NOBITS) {
      size = std::max(size, section.sh_offset + section.sh_size);
    }
  }
  return size;
}

Symbols read_symbols(const File& file) {
  Symbols symbols;
  for (const File::Elf_Shdr& section : take(file.sections())) {
    if (section.sh_type != elf::SHT_DYNSYM) continue;
    const llvm::StringRef names = take(file.getStringTableForSymtab(section));
    for (const File::Elf_Sym& symbol : take(file.symbols(&section)).drop_front()) {
      const std::string name = take(symbol.getName(names)).str();
      require(!symbol.isUndefined(), "the symbol {} is undefined", name);
      symbols[name] = &symbol;
    }
  }
  return symbols;
}

std::string read_ir(const File& file) {
  for (const File::Elf_Shdr& section : take(file.sections())) {
    if (take(file.getSectionName(section)) != ".kiln.ir") continue;
    require((section.sh_flags & elf::SHF_ALLOC) == 0, ".kiln.ir would be loaded onto the device");
    return llvm::toStringRef(take(file.getSectionContents(section))).str();
  }
  violate(Status::not_supported,
          "the code object has no .kiln.ir to run: compile it with KILN_AMDGPU_KEEP_IR=1");
}

llvm::StringRef find_metadata(const File& file) {
  std::vector<llvm::StringRef> found;
  for (const File::Elf_Phdr& segment : take(file.program_headers())) {
    if (segment.p_type != elf::PT_NOTE) continue;
    llvm::Error error = llvm::Error::success();
    for (const File::Elf_Note& note : file.notes(segment, error)) {
      if (note.getName() == "AMDGPU" && note.getType() == elf::NT_AMDGPU_METADATA) {
        found.push_back(note.getDescAsStringRef(segment.p_align));
      }
    }
    if (error) require(false, "{}", llvm::toString(std::move(error)));
  }
  require(found.size() == 1, "it has {} metadata notes", found.size());
  return found[0];
}

bool has(DocNode& map, const char* key) {
  require(map.isMap(), "the metadata has no map where {} belongs", key);
  return map.getMap().find(key) != map.getMap().end();
}

DocNode& field(DocNode& map, const char* key, Type type) {
  require(has(map, key) && map.getMap()[key].getKind() == type, "the metadata lacks {}", key);
  return map.getMap()[key];
}

std::uint64_t number(DocNode& map, const char* key) {
  return field(map, key, Type::UInt).getUInt();
}

std::string text(DocNode& map, const char* key) {
  return field(map, key, Type::String).getString().str();
}

void read_arguments(DocNode& node, KernelInfo& kernel) {
  // Services that cost every launch, or that a machine without PCIe atomics refuses.
  const std::set<std::string> services{"hidden_hostcall_buffer", "hidden_printf_buffer",
                                       "hidden_heap_v1"};
  if (!has(node, ".args")) return;
  std::uint64_t end = 0;
  for (DocNode& argument : field(node, ".args", Type::Array).getArray()) {
    const ArgumentPlace place{number(argument, ".offset"), number(argument, ".size")};
    const std::string kind = text(argument, ".value_kind");
    require(place.offset >= end && place.offset + place.bytes <= kernel.segment_bytes,
            "an argument of {} overlaps another or the end of the segment", kernel.name);
    end = place.offset + place.bytes;
    require(!services.contains(kind), "{} asks for {}", kernel.name, kind);
    if (kind.starts_with("hidden_")) {
      kernel.hidden_arguments[kind] = place;
    } else {
      require((kind == "by_value" || kind == "global_buffer") && kernel.hidden_arguments.empty(),
              "HIP cannot pass {} its {} argument", kernel.name, kind);
      kernel.arguments.push_back(place);
    }
  }
}

// The hardware reads the descriptor, and the runtime the metadata, so the two must agree.
void check_descriptor(const File& file, const Symbols& symbols, DocNode& node,
                      const KernelInfo& kernel) {
  namespace hsa = llvm::amdhsa;
  hsa::kernel_descriptor_t descriptor;
  const auto symbol = symbols.find(kernel.name + ".kd");
  require(symbol != symbols.end() && text(node, ".symbol") == symbol->first,
          "{0} has no symbol {0}.kd", kernel.name);
  const std::uint64_t address = symbol->second->st_value;
  require(symbol->second->getType() == elf::STT_OBJECT &&
              symbol->second->st_size == sizeof descriptor && address % 64 == 0,
          "{}.kd is no aligned object of 64 bytes", kernel.name);
  std::memcpy(&descriptor, take(file.toMappedAddr(address)), sizeof descriptor);

  const auto code = symbols.find(kernel.name);
  const std::uint64_t entry = address + descriptor.kernel_code_entry_byte_offset;
  require(code != symbols.end() && code->second->st_value == entry && entry % 256 == 0,
          "{}.kd does not lead to its aligned code", kernel.name);
  require(descriptor.kernarg_size == kernel.segment_bytes &&
              descriptor.group_segment_fixed_size == number(node, ".group_segment_fixed_size") &&
              descriptor.private_segment_fixed_size == number(node, ".private_segment_fixed_size"),
          "{}.kd and the metadata disagree on the sizes of segments", kernel.name);
  require(descriptor.group_segment_fixed_size <= kMaxSharedBytes, "{} needs {} bytes of LDS",
          kernel.name, descriptor.group_segment_fixed_size);

  const unsigned properties = descriptor.kernel_code_properties;
  const unsigned width =
      (properties & hsa::KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32) != 0 ? 32 : 64;
  require(width == kernel.wave_width, "{}.kd asks for waves of {}, and the metadata for {}",
          kernel.name, width, kernel.wave_width);
  require((properties & hsa::KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK) == 0 &&
              !(has(node, ".uses_dynamic_stack") &&
                field(node, ".uses_dynamic_stack", Type::Boolean).getBool()),
          "{} uses a dynamic stack", kernel.name);
}

KernelInfo read_kernel(DocNode& node, const Chip& chip) {
  KernelInfo kernel{.name = text(node, ".name"),
                    .segment_bytes = number(node, ".kernarg_segment_size"),
                    .max_block_threads = number(node, ".max_flat_workgroup_size"),
                    .wave_width = static_cast<unsigned>(number(node, ".wavefront_size"))};
  require(kernel.wave_width == chip.wave_width(), "{} has waves of {}, and {} has waves of {}",
          kernel.name, kernel.wave_width, chip.name, chip.wave_width());
  require(kernel.max_block_threads >= 1 && kernel.max_block_threads <= kMaxBlockThreads,
          "{} allows blocks of {} threads", kernel.name, kernel.max_block_threads);
  read_arguments(node, kernel);
  return kernel;
}

void check_metadata_header(DocNode& root, const Chip& chip, int version) {
  llvm::msgpack::ArrayDocNode& parts = field(root, "amdhsa.version", Type::Array).getArray();
  require(parts.size() == 2 && parts[0].toString() == "1" &&
              parts[1].toString() == std::to_string(version - 3),
          "the metadata is not that of version {}", version);
  const std::string target = text(root, "amdhsa.target");
  require(target.substr(0, target.find(':')) == "amdgcn-amd-amdhsa--" + chip.name,
          "the metadata is for {}", target);
}

}  // namespace

CodeObject read_code_object(const void* image, const Chip& chip, int hip_major) {
  const elf::Elf64_Ehdr header = read_header(image, chip, hip_major);
  const auto* start = static_cast<const char*>(image);
  const std::string aligned(start, size_of(start, header));
  const File file = take(File::create(aligned));
  const Symbols symbols = read_symbols(file);

  llvm::msgpack::Document metadata;
  require(metadata.readFromBlob(find_metadata(file), /*Multi=*/false),
          "the metadata is no MessagePack");
  check_metadata_header(metadata.getRoot(), chip, version_of(header));

  CodeObject object;
  for (DocNode& node : field(metadata.getRoot(), "amdhsa.kernels", Type::Array).getArray()) {
    object.kernels.push_back(read_kernel(node, chip));
    check_descriptor(file, symbols, node, object.kernels.back());
  }
  const auto descriptors = std::ranges::count_if(
      symbols, [](const auto& symbol) { return symbol.first.ends_with(".kd"); });
  require(descriptors == std::ssize(object.kernels), "it has {} descriptors for {} kernels",
          descriptors, object.kernels.size());
  object.ir = read_ir(file);
  return object;
}

}  // namespace standin::hip

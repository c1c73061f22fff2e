#include "image/vulkan_image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "image/argument_layout.hpp"
#include "platform/fail.hpp"

namespace kiln {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr Word kSpirvMagic = 0x07230203;
constexpr std::size_t kHeaderWords = 5;
constexpr std::size_t kBoundWord = 3;
constexpr unsigned kCountShift = 16;

// The few of SPIR-V's numbers that the runtime needs.
enum Opcode : std::uint8_t {
  op_extension = 10,
  op_import = 11,
  op_memory_model = 14,
  op_entry_point = 15,
  op_execution_mode = 16,
  op_capability = 17,
  op_type_float = 22,
  op_function = 54,
  op_decorate = 71,
  op_member_decorate = 72,
};

struct FloatMode {
  bool device_abi::VulkanFloatModes::* offered;
  Word capability;
  Word mode;
};
constexpr auto kFloatModes = std::to_array<FloatMode>({
    {&device_abi::VulkanFloatModes::keeps_subnormals, 4464, 4459},
    {&device_abi::VulkanFloatModes::keeps_special_values, 4466, 4461},
    {&device_abi::VulkanFloatModes::rounds_to_nearest, 4467, 4462},
});

void require(bool holds) {
  if (!holds) fail(ErrorCode::invalid_file, "the code of a Vulkan image is damaged");
}

Word opcode_of(std::span<const Word> instruction) { return instruction[0] & 0xffffU; }

std::vector<std::span<const Word>> instructions_of(std::span<const Word> module) {
  require(module.size() > kHeaderWords && module[0] == kSpirvMagic);
  std::vector<std::span<const Word>> instructions;
  for (module = module.subspan(kHeaderWords); !module.empty();) {
    const std::size_t count = module[0] >> kCountShift;
    require(count != 0 && count <= module.size());
    instructions.push_back(module.first(count));
    module = module.subspan(count);
  }
  return instructions;
}

// Gathers the instructions of modules that give the same type or constant the same id.
class Linker {
 public:
  void add_module(std::span<const Word> module) {
    bool in_code = false;
    for (const std::span<const Word> instruction : instructions_of(module)) {
      in_code = in_code || opcode_of(instruction) == op_function;
      if (in_code) {
        code_.insert(code_.end(), instruction.begin(), instruction.end());
      } else {
        declare({instruction.begin(), instruction.end()});
      }
    }
    const Word bound = std::max(header_[kBoundWord], module[kBoundWord]);
    std::ranges::copy(module.first(kHeaderWords), header_.begin());
    header_[kBoundWord] = bound;
  }

  void declare(const Words& instruction) {
    if (!declared_.insert(instruction).second) return;
    const Word opcode = opcode_of(instruction);
    const auto place =
        std::ranges::find(kOrder, opcode == op_member_decorate ? Word{op_decorate} : opcode);
    Words& section = sections_[place - kOrder.begin()];
    section.insert(section.end(), instruction.begin(), instruction.end());
  }

  Words finish() const {
    Words module(header_.begin(), header_.end());
    for (const Words& section : sections_)
      module.insert(module.end(), section.begin(), section.end());
    module.insert(module.end(), code_.begin(), code_.end());
    return module;
  }

 private:
  // Types, constants and variables follow these.
  static constexpr std::array<Word, 7> kOrder{op_capability,   op_extension,   op_import,
                                              op_memory_model, op_entry_point, op_execution_mode,
                                              op_decorate};

  std::array<Word, kHeaderWords> header_{};
  std::array<Words, kOrder.size() + 1> sections_;
  std::set<Words> declared_;
  Words code_;
};

// The container is words: a list is its length and then its members.
struct WordWriter {
  Words words;

  void operator()(Word word) { words.push_back(word); }
  template <class List>
  void list(const List& members, const auto& each) {
    (*this)(static_cast<Word>(members.size()));
    for (const auto& member : members) each(member);
  }
};

struct WordReader {
  std::span<const std::byte> bytes;

  template <class T>
  void operator()(T& value) {
    Word word = 0;
    require(bytes.size() >= sizeof word);
    std::memcpy(&word, bytes.data(), sizeof word);
    bytes = bytes.subspan(sizeof word);
    value = static_cast<T>(word);
  }
  template <class List>
  void list(List& members, const auto& each) {
    Word size = 0;
    (*this)(size);
    while (members.size() < size) {
      members.push_back({});
      each(members.back());
    }
  }
};

void transfer(auto& io, auto& code) {
  const auto words = [&](auto& list) { io.list(list, [&](auto& word) { io(word); }); };
  io.list(code, [&](auto& builds) {
    io.list(builds, [&](auto& build) {
      io.list(build.needs, words);
      for (auto* shader : {&build.kernel, &build.finish}) {
        words(shader->spirv);
        words(shader->pushed);
        io(shader->reads_arguments);
        words(shader->tables);
        words(shader->table_pointers);
      }
      io(build.item_loops);
      io(build.fast_math);
    });
  });
}

void check_shader(const VulkanShader& shader) {
  constexpr std::size_t kParameterWords =
      (offsetof(device_abi::GpuLaunch, header) + kMaxArgumentBytes) / sizeof(Word);
  instructions_of(shader.spirv);
  require(shader.pushed.size() <= device_abi::kVulkanPushBytes / sizeof(Word));
  for (const Word word : shader.pushed) {
    require(word < kParameterWords || word - device_abi::kVulkanTablesWord < 2);
  }
  for (const std::size_t word : shader.table_pointers) require(word + 1 < shader.tables.size());
}

}  // namespace

std::vector<std::byte> encode_vulkan_code(const VulkanCode& code) {
  WordWriter writer;
  transfer(writer, code);
  const auto bytes = std::as_bytes(std::span(writer.words));
  return {bytes.begin(), bytes.end()};
}

VulkanCode decode_vulkan_code(const Image& image) {
  VulkanCode code;
  WordReader reader{image.code};
  transfer(reader, code);
  require(reader.bytes.empty() && code.size() == image.entries.size());
  for (std::size_t entry = 0; entry < code.size(); ++entry) {
    require(!code[entry].empty());
    for (const VulkanBuild& build : code[entry]) {
      check_shader(build.kernel);
      if (image.entries[entry].partial_bytes != 0) check_shader(build.finish);
    }
  }
  return code;
}

const VulkanBuild& choose_vulkan_build(std::span<const VulkanBuild> builds,
                                       const std::string& kernel, const std::string& device,
                                       std::span<const std::string> features) {
  std::vector<std::string> missing;
  for (const VulkanBuild& build : builds) {
    missing = build.needs;
    std::erase_if(missing,
                  [&](const auto& need) { return std::ranges::count(features, need) != 0; });
    if (missing.empty()) return build;
  }
  fail(ErrorCode::unsupported, "kernel '{}' needs the Vulkan feature{} {}, which device '{}' lacks",
       kernel, missing.size() == 1 ? "" : "s", fmt::to_string(fmt::join(missing, ", ")), device);
}

Words with_float_modes(const VulkanShader& shader, const device_abi::VulkanFloatModes& float32,
                       const device_abi::VulkanFloatModes& float64) {
  Linker linker;
  linker.add_module(shader.spirv);
  Word entry_point = 0;
  for (const std::span<const Word> instruction : instructions_of(shader.spirv)) {
    if (instruction.size() < 3) continue;
    if (opcode_of(instruction) == op_entry_point) entry_point = instruction[2];
    if (opcode_of(instruction) != op_type_float) continue;
    const Word width = instruction[2];
    for (const FloatMode& mode : kFloatModes) {
      if (!((width == 64 ? float64 : float32).*mode.offered)) continue;
      linker.declare({2U << kCountShift | op_capability, mode.capability});
      linker.declare({4U << kCountShift | op_execution_mode, entry_point, mode.mode, width});
    }
  }
  return linker.finish();
}

Words tables_at(const VulkanShader& shader, std::uint64_t address) {
  Words tables = shader.tables;
  for (const Word word : shader.table_pointers) {
    std::uint64_t pointer = 0;
    std::memcpy(&pointer, &tables[word], sizeof pointer);
    pointer += address;
    std::memcpy(&tables[word], &pointer, sizeof pointer);
  }
  return tables;
}

Words link_vulkan_code(const VulkanCode& code) {
  Linker linker;
  for (const std::vector<VulkanBuild>& builds : code) {
    linker.add_module(builds.back().kernel.spirv);
    if (!builds.back().finish.spirv.empty()) linker.add_module(builds.back().finish.spirv);
  }
  return linker.finish();
}

}  // namespace kiln

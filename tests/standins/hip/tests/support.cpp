#include "tests/standins/hip/tests/support.hpp"

#include <elf.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>

#include <cstdlib>
#include <map>
#include <span>
#include <stdexcept>

namespace standin::hip {
namespace {

constexpr const char* kSource = R"(
#include <kiln/kernel.hpp>
using namespace kiln;
KILN_KERNEL void number(Index<1> i, View<int> x) { x[i] = static_cast<int>(i); }
KILN_KERNEL void total(Index<1> i, View<const int> x, Sum<int> sum) { sum += x[i]; }
)";

const char* text_at(const Bytes& file, std::size_t offset) {
  return reinterpret_cast<const char*>(&file.at(offset));
}

const Elf64_Shdr& find_section(const Bytes& file, const std::string& name) {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(file.data());
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(&file.at(header->e_shoff)),
                           header->e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (name == text_at(file, sections[header->e_shstrndx].sh_offset + section.sh_name)) {
      return section;
    }
  }
  throw std::runtime_error("the code object has no " + name);
}

}  // namespace

HipStandin::HipStandin() {
  EXPECT_EQ(HIP_CALL(hipRuntimeGetVersion)(&major), hipSuccess);
  major /= 10'000'000;
  chip = major == 5 ? "gfx90a" : "gfx1100";
  other_chip = major == 5 ? "gfx1100" : "gfx90a";
}

Bytes HipStandin::module_for(const std::string& target) {
  static std::map<std::string, Bytes> built;
  if (!built.contains(target)) {
    built[target] = kiln::build_module(kSource, {.targets = {target}}).bytes;
  }
  return built[target];
}

kiln::Image HipStandin::image_for(const std::string& target) {
  return kiln::inspect_module(module_for(target), target).images.at(0);
}

std::string ir_of(const Bytes& code_object) {
  const Elf64_Shdr& section = find_section(code_object, ".kiln.ir");
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRangeCopy(
      text_at(code_object, section.sh_offset), section.sh_size, "");
  LLVMModuleRef module = nullptr;
  if (LLVMParseBitcodeInContext2(context, bitcode, &module) != 0) {
    throw std::runtime_error(".kiln.ir is no bitcode");
  }
  char* printed = LLVMPrintModuleToString(module);
  std::string ir = printed;
  LLVMDisposeMessage(printed);
  LLVMDisposeMemoryBuffer(bitcode);
  LLVMContextDispose(context);
  return ir;
}

void set_ir(Bytes& code_object, const std::string& ir) {
  auto& section = const_cast<Elf64_Shdr&>(find_section(code_object, ".kiln.ir"));
  section.sh_offset = code_object.size();
  section.sh_size = ir.size();
  const auto bytes = std::as_bytes(std::span(ir));
  code_object.insert(code_object.end(), bytes.begin(), bytes.end());
}

void replace_all(std::string& text, const std::string& right, const std::string& wrong) {
  std::size_t at = text.find(right);
  if (at == std::string::npos) throw std::runtime_error("found no " + right + " to replace");
  for (; at != std::string::npos; at = text.find(right, at + wrong.size())) {
    text.replace(at, right.size(), wrong);
  }
}

void replace_all(Bytes& bytes, const std::string& right, const std::string& wrong) {
  std::string text(text_at(bytes, 0), bytes.size());
  replace_all(text, right, wrong);
  const auto replaced = std::as_bytes(std::span(text));
  bytes.assign(replaced.begin(), replaced.end());
}

std::size_t section_offset(const Bytes& code_object, const std::string& name) {
  return find_section(code_object, name).sh_offset;
}

}  // namespace standin::hip

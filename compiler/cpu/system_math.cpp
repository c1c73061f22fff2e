#include "compiler/cpu/system_math.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Support/StringSaver.h>

#include <array>

#include "compiler/passes/math_functions.hpp"

namespace kiln::compiler {
namespace {

constexpr const char* kVectorLibrary = "libmvec.so.1";

// From the x86-64 vector function ABI.
struct InstructionSet {
  char letter;
  unsigned bits;
  int level;
};
constexpr std::array<InstructionSet, 3> kInstructionSets{
    {{'b', 128, 1}, {'d', 256, 3}, {'e', 512, 4}}};

// LLVM's own table for libmvec lacks AVX-512 and most functions, so ask the library what it has.
class VectorFunctions {
 public:
  VectorFunctions() {
    void* library = dlopen(kVectorLibrary, RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return;
    for (std::size_t set = 0; set < kInstructionSets.size(); ++set) {
      for (const MathFunction& function : math_functions()) {
        add(library, set, function, 32);
        add(library, set, function, 64);
      }
    }
  }

  llvm::ArrayRef<llvm::VecDesc> of(std::size_t set) const { return functions_[set]; }

 private:
  void add(void* library, std::size_t set, const MathFunction& function, unsigned bits) {
    const unsigned lanes = kInstructionSets[set].bits / bits;
    const std::string shape =
        fmt::format("N{}{}", lanes, std::string(function.type.size() - 1, 'v'));
    const std::string scalar = fmt::format("{}{}", function.name, bits == 32 ? "f" : "");
    const std::string vector =
        fmt::format("_ZGV{}{}_{}", kInstructionSets[set].letter, shape, scalar);
    if (dlsym(library, vector.c_str()) == nullptr) return;
    for (const std::string& name : {scalar, fmt::format("llvm.{}.f{}", function.name, bits)}) {
      functions_[set].emplace_back(names_.save(name), names_.save(vector),
                                   llvm::ElementCount::getFixed(lanes), false,
                                   names_.save("_ZGV_LLVM_" + shape), std::nullopt);
    }
  }

  llvm::BumpPtrAllocator memory_;
  llvm::StringSaver names_{memory_};
  std::array<std::vector<llvm::VecDesc>, kInstructionSets.size()> functions_;
};

}  // namespace

void add_vector_math(llvm::TargetLibraryInfoImpl& library, int level) {
  static const auto* const functions = new VectorFunctions;
  for (std::size_t set = 0; set < kInstructionSets.size(); ++set) {
    if (kInstructionSets[set].level <= level) library.addVectorizableFunctions(functions->of(set));
  }
}

const std::vector<std::string>& system_libraries() {
  static const auto* const paths = [] {
    auto* found = new std::vector<std::string>;
    for (const char* name : {kVectorLibrary, "libm.so.6", "libc.so.6"}) {
      void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
      const link_map* map = nullptr;
      if (library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) {
        found->emplace_back(map->l_name);
      }
    }
    return found;
  }();
  return *paths;
}

}  // namespace kiln::compiler

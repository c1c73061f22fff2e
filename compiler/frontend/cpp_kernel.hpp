// A C++ kernel as the AST describes it, and the item function that calls it.
#pragma once

#include <cstdint>
#include <kiln/signature.hpp>
#include <string>
#include <vector>

namespace clang {
class FunctionDecl;
}
namespace llvm {
class Module;
}

namespace kiln::compiler {

/// The object that a C++ parameter takes, to be assembled from slots.
struct ParameterObject {
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  std::vector<std::uint64_t> slot_offsets;  ///< Where each of its slots lies within it.
  bool is_shared = false;                   ///< A Shared array, which has no slot.
};

struct CppKernel {
  std::string symbol;
  Signature signature;
  std::vector<ParameterObject> objects;  ///< One for each parameter after the index.
};

/// Fills in `kernel`, but for its symbol. Reports what is wrong through Clang's diagnostics.
bool describe_kernel(const clang::FunctionDecl& function, CppKernel& kernel);

void add_item_function(llvm::Module& module, const CppKernel& kernel);

}  // namespace kiln::compiler

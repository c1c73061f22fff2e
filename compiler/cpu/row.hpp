// The loop over one row of work items: those that differ only along the last axis.
#pragma once

#include <kiln/compile_options.hpp>
#include <kiln/signature.hpp>
#include <string>
#include <vector>

namespace llvm {
class Function;
class IRBuilderBase;
class TargetLibraryInfoImpl;
class TargetMachine;
class Type;
}  // namespace llvm

namespace kiln::compiler {

class Optimizer;

/// What every entry of one CPU image is compiled with.
struct CpuTools {
  const CompileOptions& options;
  int level;  ///< Of x86-64: 1 to 4.
  llvm::TargetMachine& machine;
  const llvm::TargetLibraryInfoImpl& library;
  Optimizer& optimizer;
  /// As in WebAssembly: one thread runs every launch, and has no say over the caches.
  bool sandboxed = false;
};

/// How many parameters a row's function has ahead of the item's.
inline constexpr unsigned kRowParameters = 2;

struct Row {
  /// `i1 (ptr argument block, i64 end, the item's parameters...)`, to be inlined. It runs the items
  /// from the given index up to `end` along the last axis, at least one, and returns whether one
  /// failed. For a kernel with no index it runs the item once and ignores `end`.
  llvm::Function* function = nullptr;
  int lanes = 1;
  std::vector<std::string> notes;  ///< What was chosen, and why.
};

/// `item` comes from specialise_item, and is left as it is. It may have more parameters after those
/// of item.hpp. `lanes` is as in CompileOptions.
Row add_row(llvm::Function& item, const Signature& signature, int lanes, const CpuTools& tools);

/// Adds an internal function with a row's parameters, and points `builder` into it.
llvm::Function* start_row_function(llvm::IRBuilderBase& builder, llvm::Function& item,
                                   llvm::Type* result, const char* suffix);

}  // namespace kiln::compiler

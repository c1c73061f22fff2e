#pragma once

#include <string>
#include <vector>

namespace kiln {

/// How kernels are compiled.
struct CompileOptions {
  /// Checks every index into a view, Vec, Mat or array. Asserts and division checks are always on.
  bool bounds_checks = true;
  /// Allows reordered and fused arithmetic and less exact math functions, which may lose NaNs and
  /// infinities along the way.
  bool fast_math = false;
  /// Keeps line tables and optimises little, so that a debugger stops on a kernel's lines.
  bool debug = false;
  /// How many work items a CPU runs at once in vector registers: 0 lets the compiler choose, 1 runs
  /// them one at a time, and 4, 8, 16 or 32 are used wherever they can be, whatever they cost.
  int lanes = 0;
  /// Macros, each as -D takes it: "NAME" or "NAME=VALUE".
  std::vector<std::string> defines;
  /// Folders searched for headers, after the including file's own.
  std::vector<std::string> include_dirs;

  friend bool operator==(const CompileOptions&, const CompileOptions&) = default;
};

}  // namespace kiln

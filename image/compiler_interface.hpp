// All that the runtime knows of libkiln_compiler.
#pragma once

#include <kiln/compile_options.hpp>
#include <kiln/image.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "image/module_contents.hpp"

namespace kiln {

/// With this among its definitions, a module is Kiln's own. Nothing in it is refused, so that a
/// kernel which only CPUs get can have vectors, prefetches and stores that bypass the caches.
inline constexpr const char* kOwnModuleDefinition = "__KILN_OWN_MODULE__";

/// Kernels as C++, LLVM IR text or LLVM bitcode. The compiler tells which from the bytes.
struct Source {
  std::string path;  ///< Names it in messages. Its folder is searched for "quoted" headers.
  std::string text;
};

/// Any number of threads may call it at once. Bad input throws compile_failed.
class Compiler {
 public:
  /// Runs the front end. The result has everything but images.
  virtual ModuleContents translate(const Source& source, const CompileOptions& options) const = 0;

  /// Makes one image from `module.portable`, with the entries asked for and in their order. It
  /// chooses their symbols. Throws unsupported for a target that it does not know.
  virtual Image generate(const ModuleContents& module, const Target& target,
                         std::vector<Entry> entries) const = 0;

 protected:
  ~Compiler() = default;
};

/// A digest of Kiln's version, the kernel headers and the compiler's sources, made at build time.
/// Both libraries hold it, so the cache can name the compiler without loading it.
std::string_view compiler_build_id();

/// The one symbol that libkiln_compiler exports. It returns null for another build's id.
inline constexpr const char* kCompilerEntrySymbol = "kiln_compiler_for_build";
using CompilerEntry = const Compiler* (*)(const char* build_id);

}  // namespace kiln

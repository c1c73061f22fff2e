// Making and reading module files, which Executor::load() runs with no compiler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/compile_options.hpp>
#include <kiln/export.hpp>
#include <kiln/image.hpp>
#include <kiln/signature.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// What a module file holds, and how it is compiled.
struct BuildOptions {
  CompileOptions compile;
  /// Such as "x86-64-v3". "host" is this machine's level, and "portable" keeps the bitcode, which
  /// is compiled at run time for a device that no image fits. Empty means "host".
  std::vector<std::string> targets;
  /// Const values to make code for, each such as "smooth:r=2" or "step:order=4,grid.wrap=true".
  std::vector<std::string> specializations;
};

/// A module file, and what it was made from.
struct BuiltModule {
  std::vector<std::byte> bytes;      ///< The module file.
  std::vector<std::string> headers;  ///< The absolute path of each file that the source included.
};

/// Compiles C++ or LLVM IR ahead of time. `name` is the file that messages name.
KILN_API BuiltModule build_module(std::string_view source, const BuildOptions& options = {},
                                  std::string_view name = "source.cpp");
KILN_API BuiltModule build_module_file(const std::string& path, const BuildOptions& options = {});

/// The contents of a module file.
struct ModuleInfo {
  std::uint32_t format = 0;  ///< The version of its format.
  CompileOptions options;
  std::vector<Signature> kernels;
  std::vector<Image> images;       ///< See native_code().
  std::size_t portable_bytes = 0;  ///< The size of the bitcode; 0 if there is none.
};

/// Whether the bytes start as a module file does.
KILN_API bool is_module_file(std::span<const std::byte> bytes);

/// Throws invalid_file, as Executor::load() would, for a truncated, damaged or newer file.
KILN_API ModuleInfo inspect_module(std::span<const std::byte> bytes, std::string_view name);
KILN_API ModuleInfo inspect_module_file(const std::string& path);

/// An image as its target's own tools read it: an ELF file, PTX, or one SPIR-V module.
KILN_API std::vector<std::byte> native_code(const Image& image);

/// Such as "general" or "r=2; unit stride: out, in; unaliased: out, in".
KILN_API std::string describe_variant(const Signature& kernel, const Variant& variant);

/// While it lives, Executor::system_library() includes the module file in `bytes`, which must
/// outlive it. kiln_add_module defines one for each module that it embeds.
class KILN_API EmbeddedModule {
 public:
  EmbeddedModule(std::string_view name, std::span<const std::byte> bytes);
  ~EmbeddedModule();
  EmbeddedModule(const EmbeddedModule&) = delete;
  EmbeddedModule& operator=(const EmbeddedModule&) = delete;
};

}  // namespace kiln

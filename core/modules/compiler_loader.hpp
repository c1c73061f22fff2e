// The way to libkiln_compiler, which a process loads only if it has something to compile.
#pragma once

#include <string>
#include <string_view>

#include "image/compiler_interface.hpp"

namespace kiln {

/// Loads KILN_COMPILER_LIBRARY, or else the library beside this one, and never unloads it. Throws
/// unsupported, naming `module_name`, if it is absent or belongs to another build.
const Compiler& load_compiler(std::string_view module_name);

/// Changes whenever the compiler, its LLVM or the C library does. It loads no library.
std::string compiler_version();

/// Throws for a file that is missing or too large to be source.
Source read_source(const std::string& path);

/// Runs the front end.
ModuleContents translate_source(const Source& source, const CompileOptions& options);

/// Hands the front end's warnings, if there were any, to the logger.
void log_warnings(const ModuleContents& contents);

}  // namespace kiln

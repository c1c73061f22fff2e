// The files in which a kit keeps what the compiler made, each a module file named by its inputs.
#pragma once

#include <string>

#include "image/compiler_interface.hpp"

namespace kiln::kit {

/// The front end's result for a source.
std::string source_file_name(const Source& source, const CompileOptions& options);

/// One variant of one kernel, with an image for each target.
inline constexpr std::string_view kVariantSuffix = ".variant";
std::string variant_file_name(const ModuleContents& module, const Entry& entry);

/// Throws not_found if the module has no such kernel.
const KernelInfo& kernel_of(const ModuleContents& module, const Entry& entry);

ModuleContents read_module(const std::string& path);
void write_module(const std::string& path, const ModuleContents& contents);

}  // namespace kiln::kit

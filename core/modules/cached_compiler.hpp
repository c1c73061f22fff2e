// The compiler's two steps, each skipped where the cache holds its result.
#pragma once

#include <kiln/cache_options.hpp>
#include <string_view>

#include "image/compiler_interface.hpp"

namespace kiln {

ModuleContents cached_translate(const Source& source, const CompileOptions& options,
                                const CacheOptions& cache);

/// An image whose one entry is `variant` of `kernel`, which belongs to `module`.
Image cached_generate(const ModuleContents& module, std::string_view module_name,
                      const KernelInfo& kernel, const Variant& variant, const Target& target,
                      const CacheOptions& cache);

}  // namespace kiln

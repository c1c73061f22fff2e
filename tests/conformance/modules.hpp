// Where the suite's kernels come from.
#pragma once

#include <kiln/kiln.hpp>
#include <string>

namespace kiln::test {

/// The compile options that the suite uses.
enum class Build { standard, unchecked, fast_math };

/// The path of kernels/<name>.cpp. KILN_CONFORMANCE_KERNELS names another place for that folder.
std::string kernel_source(const std::string& name);

/// The one place that turns kernels/<name>.cpp into a module.
Module load_kernels(const Executor& executor, const std::string& name,
                    Build build = Build::standard);

}  // namespace kiln::test

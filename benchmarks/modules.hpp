// Where the workloads get their kernels. They are part of the program, so it runs anywhere.
#pragma once

#include <kiln/executor.hpp>
#include <string_view>

namespace kiln::bench {

enum class Settings {
  peer,      ///< As the peers compile: fast math, and no bounds checks.
  defaults,  ///< Kiln's own: exact math, and bounds checks.
};

std::string_view name_of(Settings settings);

/// The files of benchmarks/kernels/.
enum class KernelFile { arrays, mpm };
extern const std::string_view kArraysSource;
extern const std::string_view kMpmSource;

Module open_module(const Executor& executor, KernelFile file, Settings settings);

}  // namespace kiln::bench

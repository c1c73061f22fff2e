#include "benchmarks/modules.hpp"

namespace kiln::bench {

std::string_view name_of(Settings settings) {
  return settings == Settings::peer ? "peer" : "default";
}

Module open_module(const Executor& executor, KernelFile file, Settings settings) {
  CompileOptions options;
  if (settings == Settings::peer) {
    options.bounds_checks = false;
    options.fast_math = true;
  }
  return file == KernelFile::mpm ? executor.compile(kMpmSource, options, "mpm.cpp")
                                 : executor.compile(kArraysSource, options, "arrays.cpp");
}

}  // namespace kiln::bench

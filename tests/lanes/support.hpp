#pragma once

#include <gmock/gmock.h>

#include <kiln/kiln.hpp>
#include <string>

namespace kiln::test {

/// With one thread, a launch of rank 1 is one row.
inline Executor one_thread() {
  ExecutorOptions config;
  config.threads = 1;
  return Executor("cpu", config);
}

/// Compiles source that defines a kernel `k`, and starts on line 1.
inline Kernel kernel_of(const Executor& executor, const std::string& source,
                        const CompileOptions& options = {}) {
  return executor
      .compile("#include <kiln/kernel.hpp>\nusing namespace kiln;\n#line 1\n" + source, options)
      .kernel("k");
}

inline int lanes_of(const Kernel& kernel) { return kernel.entries().back().lanes; }

}  // namespace kiln::test

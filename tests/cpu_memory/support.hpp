#pragma once

#include <gmock/gmock.h>

#include <kiln/kiln.hpp>
#include <string>

namespace kiln::test {

inline Executor cpu_with(int threads,
                         std::uint64_t max_scatter_bytes = ExecutorOptions{}.max_scatter_bytes) {
  ExecutorOptions config;
  config.threads = threads;
  config.max_scatter_bytes = max_scatter_bytes;
  return Executor("cpu", config);
}

/// Compiles source that defines a kernel `k`.
inline Kernel kernel_of(const Executor& executor, const std::string& source,
                        const CompileOptions& options = {}) {
  return executor.compile("#include <kiln/kernel.hpp>\nusing namespace kiln;\n" + source, options)
      .kernel("k");
}

/// The notes on the kernel's latest variant.
inline std::string notes_of(const Kernel& kernel) {
  const Entry entry = kernel.entries().back();
  std::string text;
  for (const std::string& note : entry.notes) text += note + "\n";
  return text;
}

}  // namespace kiln::test

#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <kiln/kiln.hpp>
#include <string>
#include <vector>

namespace kiln::test {

/// Put before a test's kernels, without moving their line numbers.
inline const std::string kPrelude = "#include <kiln/kernel.hpp>\nusing namespace kiln;\n#line 1\n";

/// A CPU executor with no cache, so that the compiler runs every time.
Executor uncached_executor();

testing::AssertionResult holds(const std::string& text, const std::vector<std::string>& parts);

/// The message of the compile error that `source` must give. Code is generated too.
std::string compile_error(const std::string& source, const std::string& name = "sim.cpp");

/// The message of the kernel failure that the executor's next wait must throw.
std::string failure_at_wait(const Executor& executor);

/// A folder that lasts as long as this does, in which commands run.
class Workshop {
 public:
  Workshop();
  ~Workshop();

  std::string write(const std::string& name, const std::string& bytes) const;
  std::string read(const std::string& name) const;
  /// What a shell command prints. LLVM's tools and `kiln` are on its path. It must succeed.
  std::string run(const std::string& command) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace kiln::test

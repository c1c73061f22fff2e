// Runs the `kiln` program as a user would, in a folder of its own.
#pragma once

#include <string>

#include "tests/modules/support.hpp"
#include "tools/npy.hpp"

namespace kiln::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class Command : public testing::Test {
 protected:
  /// The folder starts with kernels.cpp as sim.cpp, and the .npy files.
  Command();

  /// Runs a line of shell, in which `kiln` is the program under test.
  Outcome shell(const std::string& line) const;
  /// The stdout of a line that must succeed with nothing on stderr.
  std::string output_of(const std::string& line) const;
  /// The stderr of a line that must fail with nothing on stdout.
  std::string failure_of(const std::string& line, int status = 1) const;

  /// The type and values in a .npy file, such as "float32 [1, 2]".
  std::string contents_of(const std::string& name) const;

  TemporaryFolder folder_;
};

}  // namespace kiln::test

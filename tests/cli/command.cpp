#include "tests/cli/command.hpp"

#include <sys/wait.h>

#include "tools/values.hpp"

namespace kiln::test {

Command::Command() {
  fs::copy(KILN_TESTS "/cli/npy", folder_.path());
  fs::copy(KILN_TESTS "/cli/kernels.cpp", folder_ / "sim.cpp");
}

Outcome Command::shell(const std::string& line) const {
  const TemporaryFolder streams;
  const std::string script = "PATH='" + fs::path(KILN_PROGRAM).parent_path().string() +
                             "':$PATH; cd '" + folder_.path() + "' && { " + line + "\n} >'" +
                             streams / "out" + "' 2>'" + streams / "err" + "'";
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), read_text(streams / "out"), read_text(streams / "err")};
}

std::string Command::output_of(const std::string& line) const {
  const Outcome outcome = shell(line);
  EXPECT_EQ(outcome.status, 0) << line;
  EXPECT_EQ(outcome.err, "") << line;
  return outcome.out;
}

std::string Command::failure_of(const std::string& line, int status) const {
  const Outcome outcome = shell(line);
  EXPECT_EQ(outcome.status, status) << line;
  EXPECT_EQ(outcome.out, "") << line;
  return outcome.err;
}

std::string Command::contents_of(const std::string& name) const {
  std::ifstream stream(folder_ / name, std::ios::binary);
  const cli::Array array = cli::read_npy(stream, name);
  return array.dtype.to_string() + " " + cli::format_array(array);
}

}  // namespace kiln::test

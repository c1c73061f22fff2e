#include "tests/compiler/support.hpp"

#include <cstdlib>
#include <fstream>
#include <kiln/module_file.hpp>
#include <sstream>

namespace kiln::test {

Executor uncached_executor() {
  ExecutorOptions config;
  config.cache.enabled = false;
  return Executor("cpu", config);
}

testing::AssertionResult holds(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == std::string::npos) {
      return testing::AssertionFailure() << "\"" << part << "\" is not in:\n" << text;
    }
  }
  return testing::AssertionSuccess();
}

std::string compile_error(const std::string& source, const std::string& name) {
  try {
    build_module(source, {}, name);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::compile_failed) << error.what();
    return error.what();
  }
  return "(it compiled)";
}

std::string failure_at_wait(const Executor& executor) {
  try {
    executor.wait();
  } catch (const KernelError& error) {
    return error.what();
  }
  return "(nothing failed)";
}

Workshop::Workshop() {
  std::string name = (std::filesystem::temp_directory_path() / "kiln-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  folder_ = name;
}

Workshop::~Workshop() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Workshop::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(folder_ / name, std::ios::binary) << bytes;
  return (folder_ / name).string();
}

std::string Workshop::read(const std::string& name) const {
  return (std::ostringstream() << std::ifstream(folder_ / name, std::ios::binary).rdbuf()).str();
}

std::string Workshop::run(const std::string& command) const {
  const std::string path =
      std::filesystem::path(KILN_PROGRAM).parent_path().string() + ":" LLVM_TOOLS;
  const std::string line = "cd '" + folder_.string() + "' && PATH='" + path + "':$PATH && (" +
                           command + ") > output.txt 2>&1";
  // NOLINTNEXTLINE(bugprone-command-processor): the tests' own commands, as a user would type them.
  EXPECT_EQ(std::system(line.c_str()), 0) << command << "\n" << read("output.txt");
  return read("output.txt");
}

}  // namespace kiln::test

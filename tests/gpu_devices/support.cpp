#include "tests/gpu_devices/support.hpp"

#include <cstdlib>
#include <iostream>
#include <optional>

namespace kiln::gpu_test {
namespace {

// GoogleTest prints nothing in the new process, and shows its stderr if it fails.
[[noreturn]] void run_and_exit(const std::function<void()>& body) {
  try {
    body();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int part = 0; part < result.total_part_count(); ++part) {
    std::cerr << result.GetTestPartResult(part);
  }
  std::exit(result.Failed() ? 1 : 0);
}

}  // namespace

std::string error_from(ErrorCode code, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

void in_new_process(const std::map<std::string, std::string>& variables,
                    const std::function<void()>& body) {
  std::map<std::string, std::optional<std::string>> earlier;
  for (const auto& [name, value] : variables) {
    const char* old = std::getenv(name.c_str());
    earlier[name] = old != nullptr ? std::optional<std::string>(old) : std::nullopt;
    setenv(name.c_str(), value.c_str(), 1);
  }
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_and_exit(body), testing::ExitedWithCode(0), "");
  for (const auto& [name, value] : earlier) {
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    } else {
      unsetenv(name.c_str());
    }
  }
}

BackendStatus status_of(const std::string& backend) {
  for (const BackendStatus& status : list_backends()) {
    if (status.name == backend) return status;
  }
  throw std::runtime_error("there is no back end " + backend);
}

}  // namespace kiln::gpu_test

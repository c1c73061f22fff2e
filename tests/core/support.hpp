#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <kiln/kiln.hpp>
#include <mutex>
#include <string>
#include <vector>

namespace kiln::test {

using Ints = std::vector<int>;
using Floats = std::vector<float>;
using Texts = std::vector<std::string>;

Module test_kernels(const Executor& executor);

Ints count_up(int count);

/// Whether `action` throws an Error of this code whose message holds every part.
testing::AssertionResult throws(ErrorCode code, const std::function<void()>& action,
                                const Texts& parts);

#define EXPECT_ERROR(code, statement, ...) \
  EXPECT_TRUE(::kiln::test::throws(::kiln::ErrorCode::code, [&] { statement; }, {__VA_ARGS__}))

/// Takes the place of the logger while it lives.
class LogCapture {
 public:
  LogCapture();
  ~LogCapture();

  Texts prints;
  Texts warnings;

 private:
  std::mutex mutex_;
  Logger earlier_;
};

/// Runs a suite on the CPU, and on a device with hidden memory and deferred work.
class OnEachDevice : public testing::TestWithParam<const char*> {
 protected:
  static Executor open(const ExecutorOptions& config = {});
  Kernel kernel(std::string_view name);

  Executor exec = open();

 private:
  std::optional<Module> module_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class's name.
#define KILN_ON_EACH_DEVICE(Suite)                                         \
  class Suite : public OnEachDevice {};                                    \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "remote_like"), \
                           [](const auto& test) { return std::string(test.param); })
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace kiln::test

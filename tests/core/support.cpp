#include "tests/core/support.hpp"

#include <numeric>

#include "tests/core/remote_like_device.hpp"

namespace kiln::test {

Module test_kernels(const Executor& executor) {
  return executor.compile_file(KILN_CORE_TEST_DIR "/kernels.cpp");
}

Ints count_up(int count) {
  Ints values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), 0);
  return values;
}

testing::AssertionResult throws(ErrorCode code, const std::function<void()>& action,
                                const Texts& parts) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.code() != code) return testing::AssertionFailure() << "wrong code: " << message;
    for (const std::string& part : parts) {
      if (message.find(part) == std::string::npos) {
        return testing::AssertionFailure() << '"' << part << "\" is not in: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

LogCapture::LogCapture()
    : earlier_(set_logger([this](LogLevel level, std::string_view text) {
        const std::scoped_lock lock(mutex_);
        if (level == LogLevel::print) prints.emplace_back(text);
        if (level == LogLevel::warning) warnings.emplace_back(text);
      })) {}

LogCapture::~LogCapture() { set_logger(earlier_); }

Executor OnEachDevice::open(const ExecutorOptions& config) {
  register_remote_like_backend();
  return Executor(GetParam(), config);
}

Kernel OnEachDevice::kernel(std::string_view name) {
  if (!module_) module_ = test_kernels(exec);
  return module_->kernel(name);
}

}  // namespace kiln::test

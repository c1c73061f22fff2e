// Child processes and the log, for the tests of the cache.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <functional>
#include <kiln/log.hpp>
#include <string>
#include <vector>

namespace kiln::test {

/// Runs `body` in a child, whose status is 0 unless an expectation fails.
inline pid_t start_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child != 0) return child;
  EXPECT_NO_THROW(body());
  std::fflush(nullptr);
  ::_exit(testing::Test::HasFailure() ? 1 : 0);
}

inline int status_of(pid_t child) {
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

/// Collects one thread's warnings while it lives.
class Warnings {
 public:
  Warnings()
      : previous_(set_logger([this](LogLevel level, std::string_view message) {
          if (level == LogLevel::warning) messages_.emplace_back(message);
        })) {}
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings() { set_logger(previous_); }

  const std::vector<std::string>& messages() const { return messages_; }

 private:
  std::vector<std::string> messages_;
  Logger previous_;
};

}  // namespace kiln::test

// How kiln-bench ends.
#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace kiln::bench {

/// The exit statuses. Scripts depend on the numbers.
enum class Status {
  ok = 0,
  failed = 1,
  usage = 2,
  wrong_answer = 3,
  slowdown = 4,
  no_device = 5,
  baseline_refused = 6,
};

/// Ends the run with a message and a status.
class Failure : public std::runtime_error {
 public:
  template <class... Args>
  Failure(Status status, fmt::format_string<const Args&...> format, const Args&... args)
      : std::runtime_error(fmt::format(format, args...)), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace kiln::bench

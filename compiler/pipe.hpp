#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "platform/fail.hpp"

namespace kiln::compiler {

/// Carries one result from a writer that only takes a descriptor or a path.
class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) {
      fail(ErrorCode::io, "the compiler cannot make a pipe: {}", std::strerror(errno));
    }
  }
  ~Pipe() {
    finish_writing();
    close(ends_[0]);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  int write_end() const { return ends_[1]; }

  void finish_writing() {
    if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
  }

  /// Reads until every writer has finished.
  std::string drain() const {
    std::string text;
    std::array<char, 65536> buffer{};
    for (;;) {
      const ssize_t count = read(ends_[0], buffer.data(), buffer.size());
      if (count > 0) {
        text.append(buffer.data(), count);
      } else if (count == 0 || errno != EINTR) {
        return text;
      }
    }
  }

 private:
  std::array<int, 2> ends_{};
};

}  // namespace kiln::compiler

#include <cstdio>
#include <cstdlib>
#include <kiln/log.hpp>
#include <memory>
#include <string>
#include <utility>

#include "platform/environment.hpp"
#include "platform/fork.hpp"

namespace kiln {
namespace {

struct LoggerSlot {
  platform::ForkSafeMutex mutex{platform::LockRank::leaf};
  std::shared_ptr<const Logger> logger;
};

// Never destroyed, since an executor with static storage may log while the process exits.
LoggerSlot& slot() {
  static auto* const instance = new LoggerSlot;
  return *instance;
}

// In one piece, so that lines from several threads do not mix.
void write_line(std::FILE* stream, std::string line, std::string_view message) {
  line.append(message).push_back('\n');
  std::fwrite(line.data(), 1, line.size(), stream);
  std::fflush(stream);
}

void log_to_console(LogLevel level, std::string_view message) {
  if (level == LogLevel::print) {
    write_line(stdout, "", message);
    return;
  }
  if (level == LogLevel::warning || platform::environment("KILN_LOG") == "debug") {
    write_line(stderr, "kiln: ", message);
  }
}

}  // namespace

Logger set_logger(Logger logger) {
  auto next = logger ? std::make_shared<const Logger>(std::move(logger)) : nullptr;
  {
    const std::scoped_lock lock(slot().mutex);
    next.swap(slot().logger);
  }
  return next ? *next : Logger{};
}

void log_message(LogLevel level, std::string_view message) {
  std::shared_ptr<const Logger> logger;
  {
    const std::scoped_lock lock(slot().mutex);
    logger = slot().logger;
  }
  if (logger) {
    (*logger)(level, message);
  } else {
    log_to_console(level, message);
  }
}

}  // namespace kiln

#include <cstdio>
#include <cstdlib>
#include <kiln/log.hpp>
#include <memory>
#include <utility>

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

void log_to_console(LogLevel level, std::string_view message) {
  const int length = static_cast<int>(message.size());
  if (level == LogLevel::print) {
    std::fprintf(stdout, "%.*s\n", length, message.data());
    std::fflush(stdout);
    return;
  }
  const char* wanted = std::getenv("KILN_LOG");
  if (level == LogLevel::warning || (wanted != nullptr && std::string_view(wanted) == "debug")) {
    std::fprintf(stderr, "kiln: %.*s\n", length, message.data());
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

#pragma once

#include <cstdint>
#include <functional>
#include <kiln/export.hpp>
#include <string_view>

namespace kiln {

/// What kind of message a Logger gets. Errors are thrown, and never logged.
enum class LogLevel : std::uint8_t {
  debug,    ///< What Kiln decided, such as a compile or a cache miss.
  print,    ///< One KILN_PRINT.
  warning,  ///< Compiler warnings, and trouble that Kiln worked around.
};

/// Receives each message, without a final newline. It may be called from several threads at once.
using Logger = std::function<void(LogLevel, std::string_view)>;

/// Replaces the process's logger and returns the old one. An empty logger means the default: prints
/// go to stdout, warnings to stderr, and debug messages to stderr if KILN_LOG=debug.
KILN_API Logger set_logger(Logger logger);

/// Hands a message to the current logger.
KILN_API void log_message(LogLevel level, std::string_view message);

}  // namespace kiln

#include "tests/standins/common/settings.hpp"

#include <cstdlib>
#include <string>

namespace standin {
namespace {

std::string text(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

template <class T>
T number(const char* variable, T otherwise) {
  const std::string value = text(variable);
  return value.empty() ? otherwise : static_cast<T>(std::stoull(value));
}

}  // namespace

const Settings& settings() {
  static const auto* const kSettings = new Settings{
      .chip = text("KILN_STANDIN_CHIP"),
      .devices = number("KILN_STANDIN_DEVICES", 1),
      .seed = number<std::uint64_t>("KILN_STANDIN_SEED", 1),
      .memory_bytes = number<std::uint64_t>("KILN_STANDIN_MEMORY_MB", 256) << 20,
      .driver_version = number("KILN_STANDIN_DRIVER_VERSION", 0),
      .init_error = number("KILN_STANDIN_INIT_ERROR", 0),
  };
  return *kSettings;
}

bool is_hidden(const char* symbol) {
  return ("," + text("KILN_STANDIN_HIDE") + ",").find("," + std::string(symbol) + ",") !=
         std::string::npos;
}

}  // namespace standin

#pragma once

#include <cstdlib>
#include <string>

namespace kiln::platform {

/// A variable's value. One that is not set counts as empty.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace kiln::platform

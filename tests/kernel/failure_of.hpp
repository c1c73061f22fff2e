#pragma once

#include <exception>
#include <string>

namespace kiln::test {

/// The message that `body` throws.
template <class Body>
std::string failure_of(Body body) {
  try {
    body();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace kiln::test

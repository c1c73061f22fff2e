// For tests of kernels that fail.
#pragma once

#include <fstream>
#include <kiln/kernel_error.hpp>
#include <stdexcept>

#include "tests/conformance/modules.hpp"

namespace kiln::test {

/// The line of a file of kernels whose comment has this name.
inline int line_of(const std::string& file, const std::string& name) {
  std::ifstream source(kernel_source(file));
  std::string text;
  for (int line = 1; std::getline(source, text); ++line) {
    if (text.ends_with("// at: " + name)) return line;
  }
  throw std::logic_error("no line is named " + name);
}

template <class Wait>
KernelError failure_of(Wait wait) {
  try {
    wait();
  } catch (const KernelError& error) {
    return error;
  }
  throw std::logic_error("no kernel failed");
}

}  // namespace kiln::test

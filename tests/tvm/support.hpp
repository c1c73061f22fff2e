#pragma once

#include <gmock/gmock.h>

#include "tests/core/support.hpp"

namespace kiln::test {

inline std::string tvm_file(const std::string& name) { return KILN_TVM_FILES "/" + name; }

inline Executor cpu_with(int threads) {
  ExecutorOptions config;
  config.threads = threads;
  return Executor("cpu", config);
}

inline Floats ramp(int count, float first = 0, float step = 1) {
  Floats values(count);
  for (int i = 0; i < count; ++i) values[i] = first + (step * static_cast<float>(i));
  return values;
}

}  // namespace kiln::test

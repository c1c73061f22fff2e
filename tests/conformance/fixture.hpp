// What every conformance test starts from. KILN_DEVICE names the device, and
// KILN_CONFORMANCE_SHRINK divides the sizes for a slow one.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <kiln/kernel.hpp>
#include <kiln/kiln.hpp>
#include <string>
#include <vector>

#include "tests/conformance/modules.hpp"

namespace kiln::test {

class Conformance : public testing::Test {
 protected:
  /// `kernels` names the file under kernels/ that kernel() looks in.
  explicit Conformance(const std::string& kernels) : module_(load_kernels(exec, kernels)) {}

  Kernel kernel(const std::string& name) const { return module_.kernel(name); }

  static int shrink() {
    const char* text = std::getenv("KILN_CONFORMANCE_SHRINK");
    return text == nullptr ? 1 : std::max(1, std::stoi(text));
  }

  /// An odd count near `full`, so that neither vectors nor groups divide it.
  static int items(int full = 100'000) { return std::max(full / shrink(), 300) | 1; }

  /// A tensor of rank 0.
  template <class T>
  Tensor scalar(const T& value) const {
    return exec.upload(std::vector<T>{value}, {});
  }

  Executor exec{"auto"};

 private:
  Module module_;
};

/// f(0), ..., f(count - 1).
template <class F>
auto tabulate(std::int64_t count, F f) {
  std::vector<decltype(f(0))> values;
  values.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) values.push_back(f(i));
  return values;
}

inline std::vector<int> iota(std::int64_t count) {
  return tabulate(count, [](int i) { return i; });
}

/// "name<T>", spelled as a module takes it.
template <class T>
std::string instance(const std::string& name) {
  if constexpr (std::is_same_v<T, bool>) return name + "<bool>";
  if constexpr (std::is_floating_point_v<T>)
    return name + (sizeof(T) == 4 ? "<float>" : "<double>");
  return name + (std::is_signed_v<T> ? "<int" : "<uint") + std::to_string(8 * sizeof(T)) + "_t>";
}

}  // namespace kiln::test

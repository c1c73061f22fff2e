// A test that calls the stand-in driver itself, as a back end would.
#pragma once

#include <cuda.h>
#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tests/standins/common/control.hpp"

/// A driver function, by its exported name.
#define CU(name) control.find<decltype(name)>(#name)

namespace standin::test {

using testing::HasSubstr;
using Words = std::vector<std::uint64_t>;

/// A module whose kernel "k" runs `body` and then stores %d at word %tid.x of the memory at %out.
/// It has the registers %p, %q, %h, %t (the thread), %a, %b and %c of 32 bits, and %d and %e of 64.
std::string ptx_with(const std::string& body,
                     const std::string& header = ".version 7.8\n.target sm_90");

class WithContext : public testing::Test {
 protected:
  static constexpr std::size_t kBufferBytes = 1024;

  WithContext();
  /// Fails the test if a violation is left.
  void TearDown() override;

  /// Loads `text` in place of the last module, and finds `kernel`.
  CUresult load(const std::string& text);
  CUresult launch(unsigned threads, CUdeviceptr out, unsigned blocks = 1);
  Words read(std::size_t count, CUstream on);
  /// What each thread of one block leaves in %d.
  Words run(const std::string& body, unsigned threads = 1);
  /// The violations of a run that must lose the device.
  std::string fault_of(const std::string& body, unsigned threads = 1);

  Control control{"libcuda.so.1"};
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr buffer = 0;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
};

}  // namespace standin::test

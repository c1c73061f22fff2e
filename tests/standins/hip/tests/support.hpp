// What tests of the HIP stand-ins start from. They run on whichever the library search finds.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <kiln/module_file.hpp>
#include <string>
#include <vector>

#include "tests/standins/common/control.hpp"

/// One of the stand-in's entry points.
#define HIP_CALL(name) (control.find<decltype(name)>(#name))

namespace standin::hip {

using Bytes = std::vector<std::byte>;

class HipStandin : public testing::Test {
 public:
  ~HipStandin() override { EXPECT_EQ(control.take_violations(), ""); }

 protected:
  HipStandin();

  /// The kernels `total(i, View<const int>, Sum<int>)` and `number(i, View<int>)`, precompiled.
  static Bytes module_for(const std::string& target);
  static kiln::Image image_for(const std::string& target);

  Control control{"libamdhip64.so"};
  int major = 0;
  std::string chip;        ///< gfx90a with HIP 5, and gfx1100 with HIP 6.
  std::string other_chip;  ///< The other of the two.
};

/// The IR that the stand-in runs, as text.
std::string ir_of(const Bytes& code_object);
void set_ir(Bytes& code_object, const std::string& ir);

/// Replaces each `right`, of which there must be one.
void replace_all(std::string& text, const std::string& right, const std::string& wrong);
void replace_all(Bytes& bytes, const std::string& right, const std::string& wrong);

/// Where a section starts in the file.
std::size_t section_offset(const Bytes& code_object, const std::string& name);

}  // namespace standin::hip

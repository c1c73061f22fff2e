// Hands an image to its vendor's own reader: ptxas, or AMD's comgr.
#pragma once

#include <gtest/gtest.h>

#include <kiln/image.hpp>
#include <string>

namespace kiln::test {

/// Empty if the tool for the target is here, and else what is missing.
std::string missing_tool_for(const std::string& target);

/// Whether the tool reads the image and finds each of its kernels. ptxas assembles for `chip`, by
/// default the image's own. KILN_TEST_COMGR names a comgr to use in place of the system's.
testing::AssertionResult vendor_accepts(const Image& image, const std::string& chip = "");

}  // namespace kiln::test

#define SKIP_WITHOUT_TOOL_FOR(target)                                         \
  if (const std::string missing = missing_tool_for(target); !missing.empty()) \
  GTEST_SKIP() << missing

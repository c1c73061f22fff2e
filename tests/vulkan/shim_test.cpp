// Planted faults, which show that a finding does fail a test.
#include "tests/vulkan/fixture.hpp"

namespace kiln::vulkan_test {
namespace {

class Shim : public Vulkan {
 protected:
  static void zero_then_read(Plant plant) {
    settings().plant = plant;
    open_as({.type = kDiscrete}).zeros<int>({100}).to_vector<int>();
  }

  static void expect_finding(Plant plant, const std::string& finding) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(zero_then_read(plant), testing::ExitedWithCode(shim::kFindingStatus), finding);
  }
};

TEST_F(Shim, FindsNothingWithoutAFault) { EXPECT_NO_THROW(zero_then_read(Plant::nothing)); }

TEST_F(Shim, SynchronizationValidationIsOn) {
  expect_finding(Plant::barriers_hidden_from_validation, "SYNC-HAZARD-READ.AFTER.WRITE");
}

TEST_F(Shim, ShadersAreValidated) { expect_finding(Plant::features_left_off, "VUID.*Int64"); }

TEST_F(Shim, LeaksAreFound) { expect_finding(Plant::leaked_buffers, "has not been destroyed"); }

TEST_F(Shim, AShaderNeedsABarrier) {
  expect_finding(Plant::no_barriers, "no barrier comes before a dispatch");
}

TEST_F(Shim, TheHostNeedsABarrier) {
  expect_finding(Plant::no_host_barriers, "no barrier comes before the host's reads");
}

}  // namespace
}  // namespace kiln::vulkan_test

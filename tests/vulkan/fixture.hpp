// These tests run on lavapipe behind the shim. CTest sets the environment that they need.
#pragma once

#include <array>

#include "tests/gpu_devices/support.hpp"
#include "tests/vulkan/shim/shim.hpp"

namespace kiln::vulkan_test {

using gpu_test::in_new_process;
using gpu_test::Ints;
using gpu_test::status_of;
using shim::Gpu;
using shim::Plant;
using shim::settings;
using testing::AllOf;
using testing::HasSubstr;

inline constexpr VkPhysicalDeviceType kDiscrete = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
inline constexpr std::int64_t kMiB = std::int64_t{1} << 20U;

class Vulkan : public testing::Test {
 protected:
  void SetUp() override { settings() = {}; }
};

Executor open_as(const Gpu& gpu, const ExecutorOptions& config = {});

std::string kernels_path();
Module kernels_on(const Executor& executor);

struct Table {
  std::array<int, 1000> values;
};
/// Element i holds `first` + i.
Table table_from(int first);

bool has_feature(const Executor& executor, const std::string& feature);

using Calls = std::map<std::string, int>;
Calls calls_during(const std::function<void()>& action);

/// Makes one call fail.
void fail_next(const std::string& call, VkResult result);

}  // namespace kiln::vulkan_test

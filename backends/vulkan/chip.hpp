// One physical device, as its driver describes it.
#pragma once

#include <kiln/device.hpp>
#include <string>
#include <vector>

#include "backends/vulkan/instance.hpp"
#include "image/vulkan_abi.hpp"

namespace kiln::vulkan {

/// Below the vendors' own back ends, and for the last, below the CPU's.
inline constexpr int kDiscretePreference = 80;
inline constexpr int kIntegratedPreference = 50;
inline constexpr int kIncompletePreference = 6;  ///< A GPU that would refuse some kernels.
inline constexpr int kSoftwarePreference = 5;

/// Features and extensions, in the form that Vulkan reports and enables them.
struct Features {
  VkPhysicalDeviceFeatures2 core{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{.sType =
                                           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{.sType =
                                           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  bool has_atomic_float = false;
  std::vector<const char*> extensions;

  /// Chains this object's structs, and returns the first.
  VkPhysicalDeviceFeatures2* link();
};

struct QueueFamily {
  std::uint32_t family = 0;
  std::uint32_t count = 0;
  std::uint32_t timestamp_bits = 0;
};

struct Chip {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  DeviceInfo info;
  std::string unusable;  ///< Why Kiln cannot use it, or empty.
  /// Changes with the device and with its driver's build.
  std::string identity;
  bool software = false;
  std::uint32_t subgroup_threads = 1;
  bool unified = false;           ///< It has no memory but the host's.
  bool speculates_loads = false;  ///< See device_abi::kVulkanVaryLoads.
  Features features;              ///< Those to enable.
  QueueFamily queues;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMemoryProperties memory{};
  device_abi::VulkanFloatModes float32;
  device_abi::VulkanFloatModes float64;

  bool has(std::string_view feature) const;
};

/// Best first, so that "vulkan" is a GPU wherever there is one. Unusable ones come last.
std::vector<Chip> describe_chips(const Instance& instance);

}  // namespace kiln::vulkan

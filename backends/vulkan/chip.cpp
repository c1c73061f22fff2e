#include "backends/vulkan/chip.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <tuple>

namespace kiln::vulkan {
namespace {

// More would only cost memory: executors beyond these share them.
constexpr std::uint32_t kMaxQueues = 4;

// Left in the largest allocation for aligning its start, and for the driver to round up its size.
constexpr std::uint64_t kAllocationSlack = std::uint64_t{128} * 1024;

// A driver that offers it must be told that the program knows. Its header is a provisional one.
constexpr const char* kPortabilitySubset = "VK_KHR_portability_subset";

struct Properties {
  VkPhysicalDeviceProperties core{};
  VkPhysicalDeviceVulkan11Properties v11{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
      .driverID = VK_DRIVER_ID_MAX_ENUM};
  VkPhysicalDeviceMaintenance4Properties buffers{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES,
      .maxBufferSize = ~VkDeviceSize{0}};
};

// Only what shaders use, since others cost time: robustBufferAccess checks every load.
Features choose_features(const InstanceApi& api, VkPhysicalDevice handle,
                         const std::vector<VkExtensionProperties>& extensions) {
  Features offered;
  offered.has_atomic_float = has_extension(extensions, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  api.vkGetPhysicalDeviceFeatures2(handle, offered.link());

  Features chosen;
  chosen.core.features.shaderFloat64 = offered.core.features.shaderFloat64;
  chosen.core.features.shaderInt16 = offered.core.features.shaderInt16;
  chosen.core.features.shaderInt64 = offered.core.features.shaderInt64;
  chosen.v11.storageBuffer16BitAccess = offered.v11.storageBuffer16BitAccess;
  using V12 = VkPhysicalDeviceVulkan12Features;
  for (const auto member :
       {&V12::bufferDeviceAddress, &V12::hostQueryReset, &V12::shaderBufferInt64Atomics,
        &V12::shaderInt8, &V12::shaderSharedInt64Atomics, &V12::shaderSubgroupExtendedTypes,
        &V12::storageBuffer8BitAccess, &V12::timelineSemaphore}) {
    chosen.v12.*member = offered.v12.*member;
  }
  using Atomics = VkPhysicalDeviceShaderAtomicFloatFeaturesEXT;
  for (const auto member :
       {&Atomics::shaderBufferFloat32AtomicAdd, &Atomics::shaderBufferFloat64AtomicAdd}) {
    chosen.atomic_float.*member = offered.atomic_float.*member;
  }
  chosen.has_atomic_float = offered.has_atomic_float;
  if (chosen.has_atomic_float) {
    chosen.extensions.push_back(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  }
  if (has_extension(extensions, kPortabilitySubset)) {
    chosen.extensions.push_back(kPortabilitySubset);
  }
  return chosen;
}

std::vector<std::string> feature_names(const Features& features, const Properties& properties) {
  constexpr VkSubgroupFeatureFlags kOperations =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
  const bool subgroups =
      (properties.v11.subgroupSupportedOperations & kOperations) == kOperations &&
      (properties.v11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  std::vector<std::string> names;
  const auto add = [&](std::string_view name, VkBool32 present) {
    if (present != VK_FALSE) names.emplace_back(name);
  };
  add(device_abi::kVulkanFloat64, features.core.features.shaderFloat64);
  add(device_abi::kVulkanInt64Atomics, features.v12.shaderBufferInt64Atomics);
  add(device_abi::kVulkanSharedInt64Atomics, features.v12.shaderSharedInt64Atomics);
  add(device_abi::kVulkanStorage8, features.v12.storageBuffer8BitAccess);
  add(device_abi::kVulkanStorage16, features.v11.storageBuffer16BitAccess);
  add(device_abi::kVulkanFloat32AtomicAdd, features.atomic_float.shaderBufferFloat32AtomicAdd);
  add(device_abi::kVulkanFloat64AtomicAdd, features.atomic_float.shaderBufferFloat64AtomicAdd);
  add(device_abi::kVulkanSubgroups,
      subgroups ? features.v12.shaderSubgroupExtendedTypes : VK_FALSE);
  return names;
}

// A family with no graphics is spared the display's work, and on AMD its short watchdog.
QueueFamily choose_queues(const InstanceApi& api, VkPhysicalDevice handle) {
  std::uint32_t count = 0;
  api.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  api.vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, families.data());
  const auto best = std::ranges::max_element(families, {}, [](const auto& family) {
    return std::tuple((family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0,
                      family.timestampValidBits != 0,
                      (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0);
  });
  if (best == families.end() || (best->queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) return {};
  return {static_cast<std::uint32_t>(best - families.begin()),
          std::min(best->queueCount, kMaxQueues), best->timestampValidBits};
}

void choose_float_modes(Chip& chip, const VkPhysicalDeviceVulkan12Properties& offered) {
  const auto choose = [&](bool device_abi::VulkanFloatModes::* mode, VkBool32 single, VkBool32 wide,
                          VkShaderFloatControlsIndependence independence) {
    if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE && single != wide) return;
    chip.float32.*mode = single != VK_FALSE;
    chip.float64.*mode = wide != VK_FALSE;
  };
  choose(&device_abi::VulkanFloatModes::keeps_special_values,
         offered.shaderSignedZeroInfNanPreserveFloat32,
         offered.shaderSignedZeroInfNanPreserveFloat64, VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL);
  choose(&device_abi::VulkanFloatModes::keeps_subnormals, offered.shaderDenormPreserveFloat32,
         offered.shaderDenormPreserveFloat64, offered.denormBehaviorIndependence);
  choose(&device_abi::VulkanFloatModes::rounds_to_nearest, offered.shaderRoundingModeRTEFloat32,
         offered.shaderRoundingModeRTEFloat64, offered.roundingModeIndependence);
}

std::uint64_t tensor_memory_bytes(const Chip& chip) {
  std::uint64_t bytes = 0;
  for (const VkMemoryHeap& heap : std::span(chip.memory.memoryHeaps, chip.memory.memoryHeapCount)) {
    if (chip.unified) {
      bytes += heap.size;
    } else if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) {
      bytes = std::max(bytes, heap.size);
    }
  }
  return bytes;
}

std::string missing_essentials(const Chip& chip) {
  std::vector<std::string_view> missing;
  const Features& features = chip.features;
  if (features.v12.bufferDeviceAddress == VK_FALSE) missing.emplace_back("bufferDeviceAddress");
  if (features.core.features.shaderInt64 == VK_FALSE) missing.emplace_back("shaderInt64");
  if (features.v12.timelineSemaphore == VK_FALSE) missing.emplace_back("timelineSemaphore");
  if (chip.queues.count == 0) missing.emplace_back("a compute queue");
  if (missing.empty()) return "";
  return fmt::format("{} lacks {}", chip.info.name, fmt::join(missing, ", "));
}

int preference_of(const Chip& chip) {
  if (chip.software) return kSoftwarePreference;
  for (const std::string_view feature :
       {device_abi::kVulkanFloat64, device_abi::kVulkanInt64Atomics, device_abi::kVulkanStorage8,
        device_abi::kVulkanStorage16}) {
    if (!chip.has(feature)) return kIncompletePreference;
  }
  return chip.unified ? kIntegratedPreference : kDiscretePreference;
}

Chip describe(const InstanceApi& api, VkPhysicalDevice handle) {
  Chip chip{.handle = handle};
  Properties properties;
  const VkPhysicalDeviceProperties& core = properties.core;
  api.vkGetPhysicalDeviceProperties(handle, &properties.core);
  chip.info.name = core.deviceName;
  if (core.apiVersion < kApiVersion) {
    chip.unusable = fmt::format("{} has Vulkan {}, and Kiln needs 1.2", chip.info.name,
                                version_text(core.apiVersion));
    return chip;
  }

  const auto extensions =
      enumerate<VkExtensionProperties>(api.vkEnumerateDeviceExtensionProperties, handle, nullptr);
  VkPhysicalDeviceProperties2 query{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                    .pNext = &properties.v11};
  properties.v11.pNext = &properties.v12;
  if (has_extension(extensions, VK_KHR_MAINTENANCE_4_EXTENSION_NAME)) {
    properties.v12.pNext = &properties.buffers;
  }
  api.vkGetPhysicalDeviceProperties2(handle, &query);
  api.vkGetPhysicalDeviceMemoryProperties(handle, &chip.memory);

  chip.software = core.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  chip.subgroup_threads = properties.v11.subgroupSize;
  chip.unified = chip.software || core.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  // No probe can tell, since the fault ends the process.
  chip.speculates_loads = properties.v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE &&
                          !std::string_view(properties.v12.driverInfo).starts_with("Mesa 22.");
  chip.features = choose_features(api, handle, extensions);
  chip.queues = choose_queues(api, handle);
  chip.limits = core.limits;
  choose_float_modes(chip, properties.v12);
  chip.unusable = missing_essentials(chip);

  DeviceInfo& info = chip.info;
  if (chip.software) info.name += " [software]";
  info.driver = fmt::format("{} {}, Vulkan {}", properties.v12.driverName,
                            properties.v12.driverInfo, version_text(core.apiVersion));
  info.targets = {std::string(device_abi::kVulkanTarget)};
  info.features = feature_names(chip.features, properties);
  info.kernels_reach_staging = true;
  info.memory_bytes = tensor_memory_bytes(chip);
  info.max_allocation_bytes =
      std::min(properties.v11.maxMemoryAllocationSize, properties.buffers.maxBufferSize) -
      kAllocationSlack;
  info.max_group_items = std::min({info.max_group_items, core.limits.maxComputeWorkGroupInvocations,
                                   core.limits.maxComputeWorkGroupSize[0]});
  info.max_shared_bytes = core.limits.maxComputeSharedMemorySize;
  info.preference = chip.unusable.empty() ? preference_of(chip) : 0;
  chip.identity =
      fmt::format("{} {} {} {} {} {:02x}", info.name, info.driver, core.vendorID, core.deviceID,
                  core.driverVersion, fmt::join(core.pipelineCacheUUID, ""));
  return chip;
}

}  // namespace

VkPhysicalDeviceFeatures2* Features::link() {
  core.pNext = &v11;
  v11.pNext = &v12;
  v12.pNext = has_atomic_float ? &atomic_float : nullptr;
  return &core;
}

bool Chip::has(std::string_view feature) const {
  return std::ranges::find(info.features, feature) != info.features.end();
}

std::vector<Chip> describe_chips(const Instance& instance) {
  std::vector<Chip> chips;
  for (VkPhysicalDevice handle : instance.physical_devices()) {
    const Chip chip = describe(instance.api(), handle);
    const auto after_equals =
        std::ranges::upper_bound(chips, chip.info.preference, std::greater{},
                                 [](const Chip& other) { return other.info.preference; });
    chips.insert(after_equals, chip);
  }
  int ordinal = 0;
  for (Chip& chip : chips) {
    chip.info.id = fmt::format("vulkan:{}", ordinal);
    chip.info.ordinal = ordinal++;
  }
  return chips;
}

}  // namespace kiln::vulkan

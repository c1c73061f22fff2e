// Presents lavapipe as each of Settings::gpus, and holds Kiln to what they claim.
#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "tests/vulkan/shim/hooks.hpp"

namespace kiln::shim {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kHost =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr std::array<VkMemoryType, 4> kDiscreteTypes{
    {{kLocal, 0},
     {kHost, 1},
     {kHost | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 1},
     {kLocal | kHost, 2}}};
constexpr std::uint64_t kWindowBytes = std::uint64_t{1} << 20U;
constexpr std::string_view kCacheContents = "compiled by the shim";
constexpr std::uint32_t kCoarseBits = 36;
constexpr std::uint64_t kCoarsePeriod = 40;

struct State {
  VkPhysicalDevice real = VK_NULL_HANDLE;
  Gpu opened;
  std::map<VkDeviceMemory, std::uint32_t> memory_types;
  std::optional<std::uint64_t> first_reading;
};

State& state() {
  static auto* const shared = new State;
  return *shared;
}

const Gpu& gpu_of(VkPhysicalDevice handle) { return *reinterpret_cast<const Gpu*>(handle); }
bool is_discrete(const Gpu& gpu) { return gpu.type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU; }

template <class T>
void set_if_given(T& field, T given) {
  if (given != 0) field = given;
}

template <class Struct>
Struct* find_in(const void* chain, VkStructureType type) {
  auto* link = static_cast<VkBaseOutStructure*>(const_cast<void*>(chain));
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<Struct*>(link);
}

std::map<std::string, VkBool32*> features_in(const void* chain) {
  auto* core =
      find_in<VkPhysicalDeviceFeatures2>(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  auto* v11 = find_in<VkPhysicalDeviceVulkan11Features>(
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
  auto* v12 = find_in<VkPhysicalDeviceVulkan12Features>(
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  auto* atomics = find_in<VkPhysicalDeviceShaderAtomicFloatFeaturesEXT>(
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
  return {{"shaderFloat64", &core->features.shaderFloat64},
          {"shaderInt16", &core->features.shaderInt16},
          {"shaderInt64", &core->features.shaderInt64},
          {"storageBuffer16BitAccess", &v11->storageBuffer16BitAccess},
          {"bufferDeviceAddress", &v12->bufferDeviceAddress},
          {"shaderBufferInt64Atomics", &v12->shaderBufferInt64Atomics},
          {"shaderInt8", &v12->shaderInt8},
          {"shaderSubgroupExtendedTypes", &v12->shaderSubgroupExtendedTypes},
          {"storageBuffer8BitAccess", &v12->storageBuffer8BitAccess},
          {"shaderBufferFloat32AtomicAdd", &atomics->shaderBufferFloat32AtomicAdd}};
}

VkResult list_devices(VkInstance instance, std::uint32_t* count, VkPhysicalDevice* handles) {
  std::uint32_t real_count = 1;
  if (KILN_REAL(vkEnumeratePhysicalDevices)(instance, &real_count, &state().real) != VK_SUCCESS) {
    report("VK_ICD_FILENAMES must name lavapipe alone");
  }
  std::vector<Gpu>& gpus = settings().gpus;
  *count = static_cast<std::uint32_t>(gpus.size());
  for (std::uint32_t index = 0; handles != nullptr && index < *count; ++index) {
    handles[index] = reinterpret_cast<VkPhysicalDevice>(&gpus[index]);
  }
  return VK_SUCCESS;
}

VkResult list_extensions(VkPhysicalDevice /*handle*/, const char* layer, std::uint32_t* count,
                         VkExtensionProperties* extensions) {
  return KILN_REAL(vkEnumerateDeviceExtensionProperties)(state().real, layer, count, extensions);
}

void get_features(VkPhysicalDevice handle, VkPhysicalDeviceFeatures2* features) {
  KILN_REAL(vkGetPhysicalDeviceFeatures2)(state().real, features);
  for (const auto& [name, flag] : features_in(features)) {
    if (gpu_of(handle).lacks.contains(name)) *flag = VK_FALSE;
  }
}

void get_properties(VkPhysicalDevice handle, VkPhysicalDeviceProperties* properties) {
  const Gpu& gpu = gpu_of(handle);
  KILN_REAL(vkGetPhysicalDeviceProperties)(state().real, properties);
  if (!gpu.name.empty()) std::memcpy(properties->deviceName, gpu.name.c_str(), gpu.name.size() + 1);
  properties->deviceType = gpu.type;
  set_if_given(properties->apiVersion, gpu.api_version);
  set_if_given(properties->driverVersion, gpu.driver_version);
  VkPhysicalDeviceLimits& limits = properties->limits;
  for (std::uint32_t& groups : limits.maxComputeWorkGroupCount) {
    set_if_given(groups, gpu.max_groups);
  }
  set_if_given(limits.maxComputeWorkGroupInvocations, gpu.max_invocations);
  set_if_given(limits.maxMemoryAllocationCount, gpu.max_allocations);
  if (gpu.coarse_clock) limits.timestampPeriod = kCoarsePeriod;
}

void get_more_properties(VkPhysicalDevice handle, VkPhysicalDeviceProperties2* properties) {
  KILN_REAL(vkGetPhysicalDeviceProperties2)(state().real, properties);
  get_properties(handle, &properties->properties);
  auto* v11 = find_in<VkPhysicalDeviceVulkan11Properties>(
      properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  set_if_given(v11->maxMemoryAllocationSize, gpu_of(handle).max_allocation_bytes);
}

void get_queues(VkPhysicalDevice handle, std::uint32_t* count, VkQueueFamilyProperties* families) {
  KILN_REAL(vkGetPhysicalDeviceQueueFamilyProperties)(state().real, count, families);
  if (families == nullptr) return;
  if (gpu_of(handle).coarse_clock) families->timestampValidBits = kCoarseBits;
  if (gpu_of(handle).lacks.contains("timestamps")) families->timestampValidBits = 0;
}

void get_memory(VkPhysicalDevice handle, VkPhysicalDeviceMemoryProperties* memory) {
  KILN_REAL(vkGetPhysicalDeviceMemoryProperties)(state().real, memory);
  if (is_discrete(gpu_of(handle))) {
    memory->memoryTypeCount = kDiscreteTypes.size();
    std::ranges::copy(kDiscreteTypes, memory->memoryTypes);
    memory->memoryHeapCount = 3;
    memory->memoryHeaps[1] = {memory->memoryHeaps[0].size, 0};
    memory->memoryHeaps[2] = {kWindowBytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
  }
  set_if_given(memory->memoryHeaps[0].size, gpu_of(handle).heap_bytes);
}

VkResult create_device(VkPhysicalDevice handle, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  state().opened = gpu_of(handle);
  state().first_reading.reset();
  for (const auto& [name, flag] : features_in(info)) {
    if (*flag != VK_FALSE && opened().lacks.contains(name)) report(name + " is absent, but on");
    if (settings().plant == Plant::features_left_off && name == "shaderInt64") *flag = VK_FALSE;
  }
  return KILN_REAL(vkCreateDevice)(state().real, info, allocator, device);
}

void get_needs(VkDevice device, VkBuffer buffer, VkMemoryRequirements* needs) {
  KILN_REAL(vkGetBufferMemoryRequirements)(device, buffer, needs);
  if (is_discrete(opened())) needs->memoryTypeBits = (1U << kDiscreteTypes.size()) - 1;
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* wanted,
                  const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
  const std::uint64_t most = opened().max_allocation_bytes;
  if (most != 0 && wanted->allocationSize > most) report("an allocation is too large");
  VkMemoryAllocateInfo info = *wanted;
  info.memoryTypeIndex = 0;
  const VkResult result = KILN_REAL(vkAllocateMemory)(device, &info, allocator, memory);
  const std::scoped_lock lock(mutex());
  if (result == VK_SUCCESS) state().memory_types[*memory] = wanted->memoryTypeIndex;
  return result;
}

VkResult map(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize bytes,
             VkMemoryMapFlags flags, void** host) {
  if (is_discrete(opened())) {
    const std::scoped_lock lock(mutex());
    if (state().memory_types.at(memory) == 0) report("device memory was mapped");
  }
  return KILN_REAL(vkMapMemory)(device, memory, offset, bytes, flags, host);
}

VkResult create_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                          const VkComputePipelineCreateInfo* info,
                          const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  const auto* shape = static_cast<const std::uint32_t*>(info->stage.pSpecializationInfo->pData);
  const std::uint32_t most = opened().max_invocations;
  if (most != 0 && shape[0] * shape[1] * shape[2] > most) report("a workgroup is too large");
  return KILN_REAL(vkCreateComputePipelines)(device, cache, count, info, allocator, pipelines);
}

VkResult read_cache(VkDevice device, VkPipelineCache cache, std::size_t* bytes, void* data) {
  const bool adds = is_discrete(opened());
  if (adds && data != nullptr) *bytes -= kCacheContents.size();
  const VkResult result = KILN_REAL(vkGetPipelineCacheData)(device, cache, bytes, data);
  if (!adds) return result;
  if (data != nullptr) std::ranges::copy(kCacheContents, static_cast<char*>(data) + *bytes);
  *bytes += kCacheContents.size();
  return result;
}

VkResult create_cache(VkDevice device, const VkPipelineCacheCreateInfo* wanted,
                      const VkAllocationCallbacks* allocator, VkPipelineCache* cache) {
  VkPipelineCacheCreateInfo info = *wanted;
  const std::string_view data(static_cast<const char*>(info.pInitialData), info.initialDataSize);
  if (data.ends_with(kCacheContents)) {
    count("warm pipeline caches");
    info.initialDataSize -= kCacheContents.size();
  }
  return KILN_REAL(vkCreatePipelineCache)(device, &info, allocator, cache);
}

VkResult read_clock(VkDevice device, VkQueryPool pool, std::uint32_t first, std::uint32_t count,
                    std::size_t bytes, void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  const VkResult result =
      KILN_REAL(vkGetQueryPoolResults)(device, pool, first, count, bytes, data, stride, flags);
  if (!opened().coarse_clock) return result;
  std::uint64_t& reading = *static_cast<std::uint64_t*>(data);
  if (!state().first_reading) state().first_reading = reading;
  const std::uint64_t ticks = (reading - *state().first_reading) / kCoarsePeriod;
  reading = (ticks - 1) % (std::uint64_t{1} << kCoarseBits);
  return result;
}

}  // namespace

const Gpu& opened() { return state().opened; }

std::string opened_name() { return opened().name; }

Hooks disguise_hooks() {
  return {KILN_SHIM_HOOK(vkAllocateMemory, allocate),
          KILN_SHIM_HOOK(vkCreateComputePipelines, create_pipelines),
          KILN_SHIM_HOOK(vkCreateDevice, create_device),
          KILN_SHIM_HOOK(vkCreatePipelineCache, create_cache),
          KILN_SHIM_HOOK(vkEnumerateDeviceExtensionProperties, list_extensions),
          KILN_SHIM_HOOK(vkEnumeratePhysicalDevices, list_devices),
          KILN_SHIM_HOOK(vkGetBufferMemoryRequirements, get_needs),
          KILN_SHIM_HOOK(vkGetPhysicalDeviceFeatures2, get_features),
          KILN_SHIM_HOOK(vkGetPhysicalDeviceMemoryProperties, get_memory),
          KILN_SHIM_HOOK(vkGetPhysicalDeviceProperties, get_properties),
          KILN_SHIM_HOOK(vkGetPhysicalDeviceProperties2, get_more_properties),
          KILN_SHIM_HOOK(vkGetPhysicalDeviceQueueFamilyProperties, get_queues),
          KILN_SHIM_HOOK(vkGetPipelineCacheData, read_cache),
          KILN_SHIM_HOOK(vkGetQueryPoolResults, read_clock),
          KILN_SHIM_HOOK(vkMapMemory, map)};
}

}  // namespace kiln::shim

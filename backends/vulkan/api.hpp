// The functions of Vulkan that Kiln calls. They are looked up at run time, and nothing links them.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string>
#include <type_traits>
#include <vector>

#include "platform/fail.hpp"

namespace kiln::vulkan {

inline constexpr std::uint32_t kApiVersion = VK_API_VERSION_1_2;

/// What a call returned.
struct Status {
  VkResult result = VK_SUCCESS;
  const char* call = "";

  bool ok() const { return result == VK_SUCCESS; }
  bool is_out_of_memory() const {
    return result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  /// Such as "vkQueueSubmit failed with VK_ERROR_DEVICE_LOST".
  std::string to_string() const;
};

/// Throws device_unavailable for a failure.
void check_available(const Status& status);

/// Such as "1.3.230".
std::string version_text(std::uint32_t version);

template <class Pointer>
class Function;

template <class Result, class... Parameters>
class Function<Result(VKAPI_PTR*)(Parameters...)> {
 public:
  using Pointer = Result(VKAPI_PTR*)(Parameters...);

  Function(PFN_vkVoidFunction pointer, const char* name)
      : pointer_(reinterpret_cast<Pointer>(pointer)), name_(name) {
    if (pointer == nullptr) {
      fail(ErrorCode::device_unavailable, "the driver is incomplete: it has no {}", name);
    }
  }

  Pointer pointer() const { return pointer_; }

  /// A VkResult comes back as a Status.
  auto operator()(Parameters... arguments) const {
    if constexpr (std::is_same_v<Result, VkResult>) {
      return Status{pointer_(arguments...), name_};
    } else {
      return pointer_(arguments...);
    }
  }

 private:
  Pointer pointer_;
  const char* name_;
};

/// Calls `function(leading..., &count, items)` for the count, and then for the items.
template <class Item, class Call, class... Leading>
std::vector<Item> enumerate(const Call& function, Leading... leading) {
  for (;;) {
    std::uint32_t count = 0;
    check_available(function(leading..., &count, nullptr));
    std::vector<Item> items(count);
    const Status status = function(leading..., &count, items.data());
    if (status.result == VK_INCOMPLETE) continue;  // The list grew between the calls.
    check_available(status);
    items.resize(count);
    return items;
  }
}

bool has_extension(const std::vector<VkExtensionProperties>& extensions, std::string_view name);

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): the names are Vulkan's.
#define KILN_VULKAN_FUNCTION(name) \
  Function<PFN_##name> name { find(owner, #name), #name }

struct LoaderApi {
  PFN_vkGetInstanceProcAddr find = nullptr;
  VkInstance owner = VK_NULL_HANDLE;

  KILN_VULKAN_FUNCTION(vkCreateInstance);
  KILN_VULKAN_FUNCTION(vkEnumerateInstanceExtensionProperties);
};

struct InstanceApi {
  PFN_vkGetInstanceProcAddr find = nullptr;
  VkInstance owner = VK_NULL_HANDLE;

  KILN_VULKAN_FUNCTION(vkCreateDevice);
  KILN_VULKAN_FUNCTION(vkDestroyDevice);
  KILN_VULKAN_FUNCTION(vkDestroyInstance);
  KILN_VULKAN_FUNCTION(vkEnumerateDeviceExtensionProperties);
  KILN_VULKAN_FUNCTION(vkEnumeratePhysicalDevices);
  KILN_VULKAN_FUNCTION(vkGetDeviceProcAddr);
  KILN_VULKAN_FUNCTION(vkGetPhysicalDeviceFeatures2);
  KILN_VULKAN_FUNCTION(vkGetPhysicalDeviceMemoryProperties);
  KILN_VULKAN_FUNCTION(vkGetPhysicalDeviceProperties);
  KILN_VULKAN_FUNCTION(vkGetPhysicalDeviceProperties2);
  KILN_VULKAN_FUNCTION(vkGetPhysicalDeviceQueueFamilyProperties);
};

struct DeviceApi {
  PFN_vkGetDeviceProcAddr find = nullptr;
  VkDevice owner = VK_NULL_HANDLE;

  KILN_VULKAN_FUNCTION(vkAllocateCommandBuffers);
  KILN_VULKAN_FUNCTION(vkAllocateMemory);
  KILN_VULKAN_FUNCTION(vkBeginCommandBuffer);
  KILN_VULKAN_FUNCTION(vkBindBufferMemory);
  KILN_VULKAN_FUNCTION(vkCmdBindPipeline);
  KILN_VULKAN_FUNCTION(vkCmdCopyBuffer);
  KILN_VULKAN_FUNCTION(vkCmdDispatch);
  KILN_VULKAN_FUNCTION(vkCmdExecuteCommands);
  KILN_VULKAN_FUNCTION(vkCmdFillBuffer);
  KILN_VULKAN_FUNCTION(vkCmdPipelineBarrier);
  KILN_VULKAN_FUNCTION(vkCmdPushConstants);
  KILN_VULKAN_FUNCTION(vkCmdWriteTimestamp);
  KILN_VULKAN_FUNCTION(vkCreateBuffer);
  KILN_VULKAN_FUNCTION(vkCreateCommandPool);
  KILN_VULKAN_FUNCTION(vkCreateComputePipelines);
  KILN_VULKAN_FUNCTION(vkCreatePipelineCache);
  KILN_VULKAN_FUNCTION(vkCreatePipelineLayout);
  KILN_VULKAN_FUNCTION(vkCreateQueryPool);
  KILN_VULKAN_FUNCTION(vkCreateSemaphore);
  KILN_VULKAN_FUNCTION(vkCreateShaderModule);
  KILN_VULKAN_FUNCTION(vkDestroyBuffer);
  KILN_VULKAN_FUNCTION(vkDestroyCommandPool);
  KILN_VULKAN_FUNCTION(vkDestroyPipeline);
  KILN_VULKAN_FUNCTION(vkDestroyPipelineCache);
  KILN_VULKAN_FUNCTION(vkDestroyPipelineLayout);
  KILN_VULKAN_FUNCTION(vkDestroyQueryPool);
  KILN_VULKAN_FUNCTION(vkDestroySemaphore);
  KILN_VULKAN_FUNCTION(vkDestroyShaderModule);
  KILN_VULKAN_FUNCTION(vkEndCommandBuffer);
  KILN_VULKAN_FUNCTION(vkFreeMemory);
  KILN_VULKAN_FUNCTION(vkGetBufferDeviceAddress);
  KILN_VULKAN_FUNCTION(vkGetBufferMemoryRequirements);
  KILN_VULKAN_FUNCTION(vkGetDeviceQueue);
  KILN_VULKAN_FUNCTION(vkGetPipelineCacheData);
  KILN_VULKAN_FUNCTION(vkGetQueryPoolResults);
  KILN_VULKAN_FUNCTION(vkMapMemory);
  KILN_VULKAN_FUNCTION(vkQueueSubmit);
  KILN_VULKAN_FUNCTION(vkQueueWaitIdle);
  KILN_VULKAN_FUNCTION(vkResetQueryPool);
  KILN_VULKAN_FUNCTION(vkWaitSemaphores);
};

#undef KILN_VULKAN_FUNCTION
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace kiln::vulkan

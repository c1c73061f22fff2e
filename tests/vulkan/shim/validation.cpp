// Makes every instance with Khronos's validation layer, whose absence is then an error too.
#include "tests/vulkan/shim/hooks.hpp"

namespace kiln::shim {
namespace {

VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                    VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                    const VkDebugUtilsMessengerCallbackDataEXT* message, void* /*user*/) {
  report(message->pMessage);
}

VkResult create_instance(const VkInstanceCreateInfo* wanted, const VkAllocationCallbacks* allocator,
                         VkInstance* instance) {
  const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  // The layer would otherwise remember in the user's home which shaders it has passed.
  const auto remembering = VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT;
  const VkValidationFeaturesEXT features{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                         .enabledValidationFeatureCount = 1,
                                         .pEnabledValidationFeatures = &synchronization,
                                         .disabledValidationFeatureCount = 1,
                                         .pDisabledValidationFeatures = &remembering};
  const char* const layer = "VK_LAYER_KHRONOS_validation";
  std::vector extensions(wanted->ppEnabledExtensionNames,
                         wanted->ppEnabledExtensionNames + wanted->enabledExtensionCount);
  extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
  VkInstanceCreateInfo info = *wanted;
  info.pNext = &features;
  info.enabledLayerCount = 1;
  info.ppEnabledLayerNames = &layer;
  info.enabledExtensionCount = static_cast<std::uint32_t>(extensions.size());
  info.ppEnabledExtensionNames = extensions.data();
  const VkResult result = KILN_REAL(vkCreateInstance)(&info, allocator, instance);
  if (result == VK_ERROR_LAYER_NOT_PRESENT) report("the validation layer is not installed");
  if (result != VK_SUCCESS) return result;

  const VkDebugUtilsMessengerCreateInfoEXT listener{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = on_message};
  const auto listen = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
      KILN_REAL(vkGetInstanceProcAddr)(*instance, "vkCreateDebugUtilsMessengerEXT"));
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  return listen(*instance, &listener, nullptr, &messenger);
}

void destroy_buffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks* allocator) {
  if (settings().plant == Plant::leaked_buffers) return;
  KILN_REAL(vkDestroyBuffer)(device, buffer, allocator);
}

VkResult create_shader(VkDevice device, const VkShaderModuleCreateInfo* wanted,
                       const VkAllocationCallbacks* allocator, VkShaderModule* module) {
  constexpr std::size_t kHeaderWords = 5;
  constexpr std::uint32_t kFloatDivide = (5U << 16U) | 136U;
  constexpr std::uint32_t kFloatMultiply = (5U << 16U) | 133U;
  std::vector code(wanted->pCode, wanted->pCode + (wanted->codeSize / sizeof(std::uint32_t)));
  const std::string_view bytes(reinterpret_cast<const char*>(wanted->pCode), wanted->codeSize);
  const bool is_probe = bytes.find("probe") != std::string_view::npos;
  if (settings().plant == Plant::wrong_division && is_probe) {
    for (std::size_t at = kHeaderWords; at < code.size(); at += code[at] >> 16U) {
      if (code[at] == kFloatDivide) code[at] = kFloatMultiply;
    }
  }
  VkShaderModuleCreateInfo info = *wanted;
  info.pCode = code.data();
  return KILN_REAL(vkCreateShaderModule)(device, &info, allocator, module);
}

}  // namespace

Hooks validation_hooks() {
  return {KILN_SHIM_HOOK(vkCreateInstance, create_instance),
          KILN_SHIM_HOOK(vkCreateShaderModule, create_shader),
          KILN_SHIM_HOOK(vkDestroyBuffer, destroy_buffer)};
}

}  // namespace kiln::shim

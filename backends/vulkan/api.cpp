#include "backends/vulkan/api.hpp"

#include <algorithm>

namespace kiln::vulkan {
namespace {

std::string name_of(VkResult result) {
#define KILN_VULKAN_RESULT(name) \
  case name:                     \
    return #name
  switch (result) {
    KILN_VULKAN_RESULT(VK_NOT_READY);
    KILN_VULKAN_RESULT(VK_TIMEOUT);
    KILN_VULKAN_RESULT(VK_ERROR_DEVICE_LOST);
    KILN_VULKAN_RESULT(VK_ERROR_EXTENSION_NOT_PRESENT);
    KILN_VULKAN_RESULT(VK_ERROR_FEATURE_NOT_PRESENT);
    KILN_VULKAN_RESULT(VK_ERROR_INCOMPATIBLE_DRIVER);
    KILN_VULKAN_RESULT(VK_ERROR_INITIALIZATION_FAILED);
    KILN_VULKAN_RESULT(VK_ERROR_INVALID_SHADER_NV);
    KILN_VULKAN_RESULT(VK_ERROR_LAYER_NOT_PRESENT);
    KILN_VULKAN_RESULT(VK_ERROR_MEMORY_MAP_FAILED);
    KILN_VULKAN_RESULT(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    KILN_VULKAN_RESULT(VK_ERROR_OUT_OF_HOST_MEMORY);
    KILN_VULKAN_RESULT(VK_ERROR_TOO_MANY_OBJECTS);
    KILN_VULKAN_RESULT(VK_ERROR_UNKNOWN);
    default:
      return fmt::format("VkResult {}", static_cast<int>(result));
  }
#undef KILN_VULKAN_RESULT
}

}  // namespace

std::string Status::to_string() const {
  return fmt::format("{} failed with {}", call, name_of(result));
}

void check_available(const Status& status) {
  if (!status.ok()) fail(ErrorCode::device_unavailable, "{}", status.to_string());
}

std::string version_text(std::uint32_t version) {
  return fmt::format("{}.{}.{}", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version),
                     VK_API_VERSION_PATCH(version));
}

bool has_extension(const std::vector<VkExtensionProperties>& extensions, std::string_view name) {
  return std::ranges::any_of(
      extensions, [&](const VkExtensionProperties& found) { return found.extensionName == name; });
}

}  // namespace kiln::vulkan

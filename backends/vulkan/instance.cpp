#include "backends/vulkan/instance.hpp"

#include "platform/library.hpp"

namespace kiln::vulkan {
namespace {

constexpr const char* kLoader = "libvulkan.so.1";

PFN_vkGetInstanceProcAddr open_loader() {
  void* entry = nullptr;
  try {
    platform::Library library = platform::Library::open(kLoader);
    library.keep_loaded();
    entry = library.find("vkGetInstanceProcAddr");
  } catch (const Error& error) {
    fail(ErrorCode::device_unavailable, "no loader: {}", error.what());
  }
  if (entry == nullptr) {
    fail(ErrorCode::device_unavailable, "no loader: {} has no vkGetInstanceProcAddr", kLoader);
  }
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

void check_loader_version(PFN_vkGetInstanceProcAddr find) {
  std::uint32_t version = VK_API_VERSION_1_0;  // Which has no function to ask.
  if (const PFN_vkVoidFunction ask = find(nullptr, "vkEnumerateInstanceVersion")) {
    reinterpret_cast<PFN_vkEnumerateInstanceVersion>(ask)(&version);
  }
  if (version < kApiVersion) {
    fail(ErrorCode::device_unavailable, "too old: the loader has Vulkan {}, and Kiln needs 1.2",
         version_text(version));
  }
}

InstanceApi create_instance() {
  const LoaderApi loader{open_loader()};
  check_loader_version(loader.find);

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "Kiln",
                                      .apiVersion = kApiVersion};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  // Without this, the loader hides drivers that are built on another graphics API.
  const char* const portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
  const auto offered =
      enumerate<VkExtensionProperties>(loader.vkEnumerateInstanceExtensionProperties, nullptr);
  if (has_extension(offered, portability)) {
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &portability;
  }

  VkInstance instance = VK_NULL_HANDLE;
  const Status status = loader.vkCreateInstance(&info, nullptr, &instance);
  if (status.result == VK_ERROR_INCOMPATIBLE_DRIVER) {
    fail(ErrorCode::device_unavailable, "no driver: {}", status.to_string());
  }
  check_available(status);
  return {loader.find, instance};
}

}  // namespace

Instance::Instance() : api_(create_instance()) {}

Instance::~Instance() { api_.vkDestroyInstance(api_.owner, nullptr); }

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
  std::vector<VkPhysicalDevice> devices;
  try {
    devices = enumerate<VkPhysicalDevice>(api_.vkEnumeratePhysicalDevices, api_.owner);
  } catch (const Error& error) {  // Some loaders fail where no driver finds its hardware.
    fail(ErrorCode::device_unavailable, "no GPU: {}", error.what());
  }
  if (devices.empty()) fail(ErrorCode::device_unavailable, "no GPU: the drivers see none");
  return devices;
}

}  // namespace kiln::vulkan

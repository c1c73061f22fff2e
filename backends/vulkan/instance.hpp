#pragma once

#include <vector>

#include "backends/vulkan/api.hpp"

namespace kiln::vulkan {

/// The loader, with its drivers started. Any thread may use it.
class Instance {
 public:
  /// Throws device_unavailable with what is missing.
  Instance();
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  const InstanceApi& api() const { return api_; }

  /// In the loader's order, and never none.
  std::vector<VkPhysicalDevice> physical_devices() const;

 private:
  InstanceApi api_;
};

}  // namespace kiln::vulkan

// Which of a device's memory types serve each purpose.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/vulkan/api.hpp"

namespace kiln::vulkan {

enum class Purpose : std::uint8_t {
  tensors,    ///< Kernels use it.
  staging,    ///< The host reads and writes it, and copies reach it.
  arguments,  ///< The host writes it, and kernels read it.
};

struct MemoryChoice {
  std::uint32_t type = 0;
  bool mapped = false;

  friend bool operator==(const MemoryChoice&, const MemoryChoice&) = default;
};

/// Best first. `unified` says that the device and the host have the same memory. Only coherent
/// types are ever mapped, which every device has for buffers, so nothing needs flushing.
std::vector<MemoryChoice> choose_memory(const VkPhysicalDeviceMemoryProperties& memory,
                                        bool unified, Purpose purpose);

}  // namespace kiln::vulkan

// Measures what Vulkan leaves to a driver, and gives no way to ask about.
#pragma once

#include <string>
#include <vector>

#include "backends/vulkan/context.hpp"

namespace kiln::vulkan {

/// Runs one small shader, and returns those of kVulkanLongLoops, kVulkanSingle and
/// kVulkanDouble that the device showed. Throws device_unavailable if its loops go wrong
/// in any way but the known one.
std::vector<std::string> probe(Context& context);

}  // namespace kiln::vulkan

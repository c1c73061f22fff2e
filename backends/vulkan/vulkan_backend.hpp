#pragma once

#include <kiln/backend.hpp>
#include <memory>

namespace kiln::vulkan {

/// The back end of "vulkan" and "vulkan:N". It loads no driver until it is asked for a device.
std::shared_ptr<Backend> make_backend();

}  // namespace kiln::vulkan

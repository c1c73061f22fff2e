#pragma once

#include <kiln/backend.hpp>
#include <memory>

namespace kiln::amdgpu {

/// The back end of "amdgpu" and "amdgpu:N". It loads no driver until it is asked for a device.
std::shared_ptr<Backend> make_backend();

}  // namespace kiln::amdgpu

#pragma once

#include <kiln/backend.hpp>
#include <memory>

namespace kiln::cuda {

/// The back end of "cuda" and "cuda:N". It loads no driver until it is asked for a device.
std::shared_ptr<Backend> make_backend();

}  // namespace kiln::cuda

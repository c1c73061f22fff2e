#pragma once

#include <kiln/backend.hpp>
#include <memory>

namespace kiln::cpu {

/// The back end of the one device "cpu": the processors that this process may use.
std::shared_ptr<Backend> make_backend();

}  // namespace kiln::cpu

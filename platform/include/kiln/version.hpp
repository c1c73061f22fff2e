#pragma once

#include <kiln/export.hpp>

namespace kiln {

/// The release of the library that is loaded, such as "0.1.0".
KILN_API const char* version() noexcept;

}  // namespace kiln

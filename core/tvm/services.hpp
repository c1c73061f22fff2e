// Kiln's versions of the functions of TVM's runtime that generated code calls. None is exported.
#pragma once

#include <string_view>

namespace kiln::tvm {

/// By TVM's name for it, or null.
const void* find_service(std::string_view name);

}  // namespace kiln::tvm

#pragma once

#include <span>
#include <string_view>

namespace kiln::compiler {

struct EmbeddedHeader {
  std::string_view path;  ///< Relative to kernel/.
  std::string_view text;  ///< Followed by a zero byte.
};

/// The files of kernel/, so that the compiler needs none on disk.
std::span<const EmbeddedHeader> embedded_headers();

}  // namespace kiln::compiler

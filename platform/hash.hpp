#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace kiln::platform {

/// A 128-bit XXH3 hash as 32 hexadecimal digits. It detects accidents, not attacks.
std::string digest(std::span<const std::byte> bytes);
std::string digest(std::string_view text);

}  // namespace kiln::platform

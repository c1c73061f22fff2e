#pragma once

#include <cstdint>
#include <span>

/// The SPIR-V of triad.comp.
std::span<const std::uint32_t> triad_spirv();

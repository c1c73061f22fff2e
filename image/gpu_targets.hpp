// What the runtime knows of GPU targets without loading the compiler.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kiln {

/// Code for Vulkan runs on `any`.
enum class GpuVendor : std::uint8_t { nvidia, amd, any };

/// By the form of the name alone.
std::optional<GpuVendor> gpu_vendor_of(std::string_view target);

/// Whether code for the target gains from Variant::narrow.
bool has_narrow_variants(std::string_view target);

/// The environment variable that names a math library in place of the search.
const char* gpu_math_variable(GpuVendor vendor);

/// The bitcode file to take math functions from: the one that the variable names, else the
/// vendor's, else libclc's. Empty if there is none.
std::string find_gpu_math(GpuVendor vendor);

/// Whether KILN_AMDGPU_KEEP_IR asks for a code object's bitcode in its section `.kiln.ir`.
bool amdgpu_keeps_ir();

/// Changes whenever something above would change the target's code. Empty for other targets.
std::string gpu_settings_key(std::string_view target);

}  // namespace kiln

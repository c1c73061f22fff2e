// What the compiler's Vulkan target and its back end agree on.
//
// Shaders are SPIR-V 1.5 for Vulkan 1.2, and need bufferDeviceAddress and shaderInt64. They have no
// descriptors. Ranges, pieces, grids and reductions follow image/gpu_abi.hpp, with a workgroup for
// a block, but for these points:
//
// - Specialisation constants 0, 1 and 2 are the workgroup's size along x, y and z. Any shape serves
//   up to kGpuMaxBlockThreads invocations, and the finish shader takes any size along x.
// - Specialisation constant kVulkanVaryLoads is 0, or 1 for a driver that makes a load in a branch
//   that no invocation takes, if all have the same address. No address then looks the same for all.
// - The parameter is a GpuLaunch followed by the argument block without its LaunchHeader. Each
//   shader lists the 32-bit words of it that it takes as push constants. It reads others through
//   `GpuLaunch::arguments`, but never a word of the GpuLaunch itself.
//
// Some drivers silently end all loops once a subgroup has made 65,535 iterations in all. Without
// kVulkanLongLoops, a shader notices that and fails with the site after its kernel's last. The
// steps of a kernel with reductions count too, so there the back end gives an invocation at most
// kVulkanMaxCappedSteps items, and only one if the shader's `item_loops` is set.
#pragma once

#include <cstdint>
#include <string_view>

#include "image/gpu_abi.hpp"

namespace kiln::device_abi {

inline constexpr std::string_view kVulkanTarget = "vulkan";

inline constexpr std::uint32_t kVulkanVaryLoads = 3;

/// What every device allows.
inline constexpr std::uint32_t kVulkanPushBytes = 128;
inline constexpr std::uint32_t kVulkanMaxCappedSteps = 1024;

/// Among a shader's pushed words, this and the next are not the parameter's. They are the low and
/// the high half of the device address of the shader's constant tables.
inline constexpr std::uint32_t kVulkanTablesWord = 1U << 16U;
/// What that address is a multiple of.
inline constexpr std::uint32_t kVulkanTablesAlignment = 8;

// A device lists its features in DeviceInfo::features. A kernel that needs one of these is refused
// without it.

/// shaderFloat64.
inline constexpr std::string_view kVulkanFloat64 = "float64";
/// shaderBufferInt64Atomics.
inline constexpr std::string_view kVulkanInt64Atomics = "int64-atomics";
/// shaderSharedInt64Atomics.
inline constexpr std::string_view kVulkanSharedInt64Atomics = "shared-int64-atomics";
/// storageBuffer8BitAccess.
inline constexpr std::string_view kVulkanStorage8 = "int8-storage";
/// storageBuffer16BitAccess.
inline constexpr std::string_view kVulkanStorage16 = "int16-storage";

// These only make code faster.

/// shaderBufferFloat32AtomicAdd and shaderBufferFloat64AtomicAdd of VK_EXT_shader_atomic_float.
inline constexpr std::string_view kVulkanFloat32AtomicAdd = "float32-atomic-add";
inline constexpr std::string_view kVulkanFloat64AtomicAdd = "float64-atomic-add";
/// Basic and arithmetic subgroup operations in compute shaders, and shaderSubgroupExtendedTypes.
inline constexpr std::string_view kVulkanSubgroups = "subgroup-arithmetic";
/// A loop runs for as long as it takes.
inline constexpr std::string_view kVulkanLongLoops = "long-loops";

/// What a device can show of one width of float.
struct VulkanFloatFeatures {
  /// GLSL.std.450's Fma with NoContraction rounds once.
  std::string_view fma;
  /// OpFDiv and Sqrt are correctly rounded, which Vulkan does not ask of a driver.
  std::string_view exact_div_sqrt;
  /// No build needs this one. It tells users that subnormals count as zero.
  std::string_view flushes_subnormals;
};
inline constexpr VulkanFloatFeatures kVulkanSingle{"float32-fma", "float32-exact-div-sqrt",
                                                   "float32-flushes-subnormals"};
inline constexpr VulkanFloatFeatures kVulkanDouble{"float64-fma", "float64-exact-div-sqrt",
                                                   "float64-flushes-subnormals"};

/// The execution modes that a device has, for one width of float.
struct VulkanFloatModes {
  bool keeps_special_values = false;  ///< shaderSignedZeroInfNanPreserveFloat*.
  bool keeps_subnormals = false;      ///< shaderDenormPreserveFloat*.
  bool rounds_to_nearest = false;     ///< shaderRoundingModeRTEFloat*.
};

}  // namespace kiln::device_abi

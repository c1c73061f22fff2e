// The code of a Vulkan image. SPIR-V declares capabilities for a whole module, so each entry has
// modules of its own, and a kernel that a device cannot run leaves the others usable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/image.hpp>
#include <span>
#include <string>
#include <vector>

#include "image/vulkan_abi.hpp"

namespace kiln {

/// A SPIR-V module with one entry point.
struct VulkanShader {
  std::vector<std::uint32_t> spirv;
  /// Push constant `i` is the parameter's 32-bit word `pushed[i]`.
  std::vector<std::uint32_t> pushed;
  /// Whether it also needs the argument block in device memory, aligned to 8 bytes.
  bool reads_arguments = false;
  /// Constants that it reads from device memory: see tables_at() and device_abi::kVulkanTablesWord.
  std::vector<std::uint32_t> tables;
  /// The words of `tables` at which a 64-bit offset into them starts.
  std::vector<std::uint32_t> table_pointers;
};

/// One entry, for devices with certain features.
struct VulkanBuild {
  std::vector<std::string> needs;
  VulkanShader kernel;  ///< Its entry point is Entry::symbol.
  VulkanShader
      finish;  ///< With device_abi::kGpuFinishSuffix. Empty unless Entry::partial_bytes is set.
  bool item_loops = false;  ///< Whether a work item has loops of its own.
  bool fast_math = false;
};

/// For each entry, its builds, best first.
using VulkanCode = std::vector<std::vector<VulkanBuild>>;

std::vector<std::byte> encode_vulkan_code(const VulkanCode& code);

/// Throws invalid_file unless there is a well-formed build for each of the image's entries.
VulkanCode decode_vulkan_code(const Image& image);

/// The best build that a device can run. Throws unsupported, and names what the device lacks.
const VulkanBuild& choose_vulkan_build(std::span<const VulkanBuild> builds,
                                       const std::string& kernel, const std::string& device,
                                       std::span<const std::string> features);

/// The shader's module as a device should load it: with the execution modes that bring its
/// arithmetic closest to IEEE 754. A build with `fast_math` needs none.
std::vector<std::uint32_t> with_float_modes(const VulkanShader& shader,
                                            const device_abi::VulkanFloatModes& float32,
                                            const device_abi::VulkanFloatModes& float64);

/// The words to place at the device address `address`, with offsets turned into pointers.
std::vector<std::uint32_t> tables_at(const VulkanShader& shader, std::uint64_t address);

/// One SPIR-V module with the entry points of every entry's most portable build.
std::vector<std::uint32_t> link_vulkan_code(const VulkanCode& code);

}  // namespace kiln

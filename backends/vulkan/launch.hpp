// Loaded code, and how a launch of it becomes dispatches.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "backends/vulkan/command_list.hpp"

namespace kiln::vulkan {

struct LoadedKernel {
  Shader shader;
  gpu::Occupancy occupancy;
  /// Both are absent unless its reductions have to be repeatable.
  std::optional<Shader> finish;
  std::unique_ptr<Allocation> partials;
};

/// An ImageId is the address of one.
class LoadedImage {
 public:
  LoadedImage(Context& context, const CacheFolder& cache, const Image& image, bool repeatable);

  std::size_t size() const { return entries_.size(); }

  /// Prepares it at first use, so that one which the device cannot run fails alone.
  LoadedKernel& kernel(std::size_t entry);

 private:
  Context& context_;
  const CacheFolder& cache_;
  bool repeatable_;
  std::vector<Entry> entries_;
  VulkanCode code_;
  std::vector<std::unique_ptr<LoadedKernel>> kernels_;
};

/// Room for any shader's parameter: see image/vulkan_abi.hpp.
using Parameter = std::vector<std::uint32_t>;
Parameter make_parameter();

/// A checked launch, in pieces that each fit the device's limits.
class Launch {
 public:
  /// It uses `parameter` for as long as it lives.
  Launch(const Chip& chip, const LaunchCommand& command, Parameter& parameter);

  /// Adds the next piece, and returns whether there are more.
  bool add_piece(CommandList& commands);

 private:
  Invocation invoke(Shader& shader, const gpu::Dim3& block, device_abi::GpuLaunch launch,
                    CommandList& commands);

  Parameter& parameter_;
  std::span<const std::byte> arguments_;
  LoadedKernel& kernel_;
  gpu::Pieces pieces_;
};

}  // namespace kiln::vulkan

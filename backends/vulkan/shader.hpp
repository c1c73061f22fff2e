// A shader on one device, with a pipeline for each shape of workgroup that it has run with.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backends/gpu/geometry.hpp"
#include "backends/vulkan/allocation.hpp"
#include "image/cache_folder.hpp"
#include "image/vulkan_image.hpp"

namespace kiln::vulkan {

/// All that one dispatch needs but its grid.
struct Invocation {
  VkPipeline pipeline = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  std::array<std::uint32_t, device_abi::kVulkanPushBytes / sizeof(std::uint32_t)> pushed{};
  std::uint32_t pushed_words = 0;
};

class Shader {
 public:
  /// `cache` must outlive it.
  Shader(Context& context, const CacheFolder& cache, const VulkanShader& code,
         std::string entry_point, bool fast_math);

  bool reads_arguments() const { return reads_arguments_; }

  /// The driver compiles at the first use of each `block`.
  Invocation invoke(const gpu::Dim3& block, std::span<const std::uint32_t> parameter);

 private:
  using Shape = std::array<std::uint32_t, 3>;

  VkPipeline pipeline_for(const Shape& shape);
  Owned<VkPipeline> compile(const Shape& shape, VkPipelineCache driver_cache) const;
  std::vector<std::byte> contents_of(VkPipelineCache driver_cache) const;

  Context& context_;
  const CacheFolder& cache_;
  std::string entry_point_;
  std::vector<std::uint32_t> pushed_;
  bool reads_arguments_;
  std::string digest_;
  std::unique_ptr<Allocation> tables_;
  Owned<VkShaderModule> module_;
  Owned<VkPipelineLayout> layout_;
  std::vector<std::pair<Shape, Owned<VkPipeline>>> pipelines_;
};

}  // namespace kiln::vulkan

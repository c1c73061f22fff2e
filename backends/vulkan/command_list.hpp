// A command buffer whose commands run strictly in order, with the memory for their arguments.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/vulkan/shader.hpp"

namespace kiln::vulkan {

/// Every command starts with a barrier. Shaders reach memory by address, so nothing tells which
/// are independent, and each launch reads the failure flag that the one before may have set.
class CommandList {
 public:
  enum class Kind : std::uint8_t {
    batch,     ///< Submitted once, and then begun again.
    sequence,  ///< Called from batches, any number of times.
  };

  /// The work() that is worth a submission: a large launch, or some hundreds of small ones.
  static constexpr std::uint64_t kFullWork = std::uint64_t{1} << 20U;

  CommandList(Context& context, Kind kind);

  VkCommandBuffer handle() const { return handle_; }
  /// About how many work items its commands are worth.
  std::uint64_t work() const { return work_; }

  /// Drops all earlier commands, which must have ended.
  void begin();
  Status end();

  /// The device address of a copy of `bytes`, which lasts until begin().
  std::uint64_t place(std::span<const std::byte> bytes);

  void dispatch(const Invocation& invocation, const gpu::Dim3& grid, std::uint64_t items);
  void copy(const CopyCommand& copy);
  void zero(const ZeroCommand& zero);
  void call(const CommandList& sequence);
  /// Reads the clock once all earlier commands have ended.
  void write_timestamp(VkQueryPool pool, std::uint32_t query);

 private:
  Location store(std::span<const std::byte> bytes);
  void barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);
  void start_command(std::uint64_t work);

  Context& context_;
  Kind kind_;
  Owned<VkCommandPool> pool_;
  VkCommandBuffer handle_ = VK_NULL_HANDLE;
  VkPipeline bound_ = VK_NULL_HANDLE;
  std::uint64_t work_ = 0;
  std::vector<std::unique_ptr<Allocation>> pages_;
  std::size_t page_ = 0;  // The one being filled, which may not exist yet.
  std::size_t page_used_ = 0;
};

}  // namespace kiln::vulkan

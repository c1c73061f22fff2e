// Synchronization validation cannot see what a shader reaches by address, and lavapipe runs
// commands in order anyway. So this checks that each command follows a barrier that covers it.
#include "tests/vulkan/shim/hooks.hpp"

namespace kiln::shim {
namespace {

constexpr VkPipelineStageFlags kShader = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
constexpr VkPipelineStageFlags kTransfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;

// What is ordered after all earlier commands, those of other command buffers included.
struct Ordered {
  VkPipelineStageFlags stages = 0;
  VkAccessFlags accesses = 0;
};

Ordered& ordered_in(VkCommandBuffer commands) {
  static auto* const by_buffer = new std::map<VkCommandBuffer, Ordered>;
  const std::scoped_lock lock(mutex());
  return (*by_buffer)[commands];
}

void require(VkCommandBuffer commands, Ordered needed, const std::string& what) {
  Ordered& ordered = ordered_in(commands);
  if ((needed.stages & ~ordered.stages) != 0 || (needed.accesses & ~ordered.accesses) != 0) {
    report("no barrier comes before " + what);
  }
  ordered = {};
}

VkResult begin(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  ordered_in(commands) = {};
  return KILN_REAL(vkBeginCommandBuffer)(commands, info);
}

void barrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to,
             VkDependencyFlags flags, std::uint32_t memory_count, const VkMemoryBarrier* memory,
             std::uint32_t buffer_count, const VkBufferMemoryBarrier* buffers,
             std::uint32_t image_count, const VkImageMemoryBarrier* images) {
  const Plant plant = settings().plant;
  if (plant == (to == VK_PIPELINE_STAGE_HOST_BIT ? Plant::no_host_barriers : Plant::no_barriers)) {
    return;
  }
  if (memory_count > 0 && ((kShader | kTransfer) & ~from) == 0 &&
      (kWrites & ~memory->srcAccessMask) == 0) {
    ordered_in(commands) = {to, memory->dstAccessMask};
  }
  if (plant == Plant::barriers_hidden_from_validation) return;
  KILN_REAL(vkCmdPipelineBarrier)(commands, from, to, flags, memory_count, memory, buffer_count,
                                  buffers, image_count, images);
}

void dispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  require(commands, {kShader, VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT},
          "a dispatch");
  const std::uint32_t most = opened().max_groups;
  if (most != 0 && (x > most || y > most || z > most)) report("a dispatch has too many workgroups");
  if (settings().plant != Plant::no_dispatches) KILN_REAL(vkCmdDispatch)(commands, x, y, z);
}

void copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to, std::uint32_t count,
          const VkBufferCopy* regions) {
  require(commands, {kTransfer, VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT},
          "a copy");
  KILN_REAL(vkCmdCopyBuffer)(commands, from, to, count, regions);
}

void fill(VkCommandBuffer commands, VkBuffer to, VkDeviceSize offset, VkDeviceSize bytes,
          std::uint32_t word) {
  require(commands, {kTransfer, VK_ACCESS_TRANSFER_WRITE_BIT}, "a fill");
  KILN_REAL(vkCmdFillBuffer)(commands, to, offset, bytes, word);
}

void execute(VkCommandBuffer commands, std::uint32_t count, const VkCommandBuffer* called) {
  ordered_in(commands) = {};
  KILN_REAL(vkCmdExecuteCommands)(commands, count, called);
}

VkResult submit(VkQueue queue, std::uint32_t submits, const VkSubmitInfo* info, VkFence fence) {
  for (const VkSubmitInfo* one = info; one != info + submits; ++one) {
    require(one->pCommandBuffers[one->commandBufferCount - 1],
            {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT}, "the host's reads");
    count("semaphore waits", static_cast<int>(one->waitSemaphoreCount));
  }
  return KILN_REAL(vkQueueSubmit)(queue, submits, info, fence);
}

VkResult wait(VkDevice device, const VkSemaphoreWaitInfo* info, std::uint64_t limit) {
  if (settings().stalled && limit != ~std::uint64_t{0}) return VK_TIMEOUT;
  return KILN_REAL(vkWaitSemaphores)(device, info, limit);
}

}  // namespace

Hooks audit_hooks() {
  return {
      KILN_SHIM_HOOK(vkBeginCommandBuffer, begin), KILN_SHIM_HOOK(vkCmdCopyBuffer, copy),
      KILN_SHIM_HOOK(vkCmdDispatch, dispatch),     KILN_SHIM_HOOK(vkCmdExecuteCommands, execute),
      KILN_SHIM_HOOK(vkCmdFillBuffer, fill),       KILN_SHIM_HOOK(vkCmdPipelineBarrier, barrier),
      KILN_SHIM_HOOK(vkQueueSubmit, submit),       KILN_SHIM_HOOK(vkWaitSemaphores, wait)};
}

}  // namespace kiln::shim

#include "backends/vulkan/command_list.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "image/argument_layout.hpp"

namespace kiln::vulkan {
namespace {

constexpr VkPipelineStageFlags kStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

constexpr std::size_t kPageBytes = 4 * std::size_t{kMaxArgumentBytes};
constexpr std::size_t kPlaceAlignment = 16;
constexpr std::uint64_t kFillUnit = 4;

// A batch is full at 256 commands, or at about a page of arguments.
constexpr std::uint64_t kLeastWork = CommandList::kFullWork / 256;
constexpr std::uint64_t kWorkPerPlacedByte = CommandList::kFullWork / kPageBytes;

}  // namespace

CommandList::CommandList(Context& context, Kind kind) : context_(context), kind_(kind) {
  const DeviceApi& api = context.api();
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = context.chip().queues.family};
  pool_ = context.create(api.vkCreateCommandPool, api.vkDestroyCommandPool, pool);
  const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_.get(),
                                           .level = kind == Kind::batch
                                                        ? VK_COMMAND_BUFFER_LEVEL_PRIMARY
                                                        : VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                                           .commandBufferCount = 1};
  context.check(api.vkAllocateCommandBuffers(context.device(), &buffer, &handle_));
}

void CommandList::begin() {
  const VkCommandBufferInheritanceInfo nothing{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  if (kind_ == Kind::sequence) {
    info.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    info.pInheritanceInfo = &nothing;
  }
  context_.check(context_.api().vkBeginCommandBuffer(handle_, &info));
  bound_ = VK_NULL_HANDLE;
  work_ = page_ = page_used_ = 0;
}

// A semaphore alone does not make the device's writes visible to the host.
Status CommandList::end() {
  if (kind_ == Kind::batch) {
    barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  }
  return context_.api().vkEndCommandBuffer(handle_);
}

Location CommandList::store(std::span<const std::byte> bytes) {
  if (page_used_ + bytes.size() > kPageBytes) {
    ++page_;
    page_used_ = 0;
  }
  if (page_ == pages_.size()) {
    pages_.push_back(Allocation::make(context_, kPageBytes, Purpose::arguments));
  }
  const Location location{pages_[page_]->id(), page_used_};
  std::memcpy(pages_[page_]->host() + page_used_, bytes.data(), bytes.size());
  page_used_ += (bytes.size() + kPlaceAlignment - 1) / kPlaceAlignment * kPlaceAlignment;
  work_ += bytes.size() * kWorkPerPlacedByte;
  return location;
}

std::uint64_t CommandList::place(std::span<const std::byte> bytes) {
  const Location location = store(bytes);
  return Allocation::of(location.slab).address() + location.offset;
}

void CommandList::barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = kWrites,
                               .dstAccessMask = accesses};
  context_.api().vkCmdPipelineBarrier(handle_, kStages, stages, 0, 1, &memory, 0, nullptr, 0,
                                      nullptr);
}

void CommandList::start_command(std::uint64_t work) {
  barrier(kStages, kReads | kWrites);
  work_ += std::clamp(work, kLeastWork, kFullWork);
}

void CommandList::dispatch(const Invocation& invocation, const gpu::Dim3& grid,
                           std::uint64_t items) {
  const DeviceApi& api = context_.api();
  start_command(items);
  if (std::exchange(bound_, invocation.pipeline) != invocation.pipeline) {
    api.vkCmdBindPipeline(handle_, VK_PIPELINE_BIND_POINT_COMPUTE, invocation.pipeline);
  }
  if (invocation.pushed_words != 0) {
    api.vkCmdPushConstants(handle_, invocation.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           invocation.pushed_words * sizeof(std::uint32_t),
                           invocation.pushed.data());
  }
  api.vkCmdDispatch(handle_, grid.x, grid.y, grid.z);
}

void CommandList::copy(const CopyCommand& copy) {
  if (copy.bytes == 0) return;
  const Allocation& from = Allocation::of(copy.from.slab);
  const Allocation& to = Allocation::of(copy.to.slab);
  const VkBufferCopy region{from.start() + copy.from.offset, to.start() + copy.to.offset,
                            copy.bytes};
  start_command(copy.bytes);
  context_.api().vkCmdCopyBuffer(handle_, from.buffer(), to.buffer(), 1, &region);
}

// Vulkan fills whole words only, so ragged ends are copied.
void CommandList::zero(const ZeroCommand& zero) {
  if (zero.bytes == 0) return;
  const Allocation& to = Allocation::of(zero.to.slab);
  const std::uint64_t first = to.start() + zero.to.offset;
  const std::uint64_t head = std::min((kFillUnit - (first % kFillUnit)) % kFillUnit, zero.bytes);
  const std::uint64_t tail = (zero.bytes - head) % kFillUnit;
  const std::uint64_t body = zero.bytes - head - tail;
  if (head + tail != 0) {
    const Location zeros = store(std::array<std::byte, kFillUnit>{});
    copy({zero.to, zeros, head});
    copy({{zero.to.slab, zero.to.offset + head + body}, zeros, tail});
  }
  if (body == 0) return;
  start_command(body);
  context_.api().vkCmdFillBuffer(handle_, to.buffer(), first + head, body, 0);
}

void CommandList::call(const CommandList& sequence) {
  context_.api().vkCmdExecuteCommands(handle_, 1, &sequence.handle_);
  bound_ = VK_NULL_HANDLE;
  work_ += std::max(sequence.work_, kLeastWork);
}

void CommandList::write_timestamp(VkQueryPool pool, std::uint32_t query) {
  context_.api().vkCmdWriteTimestamp(handle_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
}

}  // namespace kiln::vulkan

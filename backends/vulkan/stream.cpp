#include "backends/vulkan/stream.hpp"

#include <algorithm>

namespace kiln::vulkan {
namespace {

using std::chrono::nanoseconds;

constexpr std::size_t kMaxBatches = 64;
constexpr std::uint64_t kForever = ~std::uint64_t{0};

Owned<VkSemaphore> create_timeline(Context& context) {
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                   .pNext = &type};
  return context.create(context.api().vkCreateSemaphore, context.api().vkDestroySemaphore, info);
}

}  // namespace

Stream::Stream(Context& context)
    : context_(context), queue_(context.least_used_queue()), timeline_(create_timeline(context)) {
  ++queue_.users;
}

Stream::~Stream() {
  --queue_.users;
  if (context_.is_forked() || context_.is_lost() || reached_ == submitted_) return;
  wait_for(submitted_, kForever);
}

CommandList& Stream::commands() {
  context_.check_usable();
  if (!is_open_) open_batch();
  return batches_.back()->commands;
}

void Stream::open_batch() {
  std::optional<nanoseconds> limit;
  if (batches_.size() < kMaxBatches) limit.emplace(0);
  if (!batches_.empty() && wait(batches_.front()->end, limit)) {
    std::ranges::rotate(batches_, batches_.begin() + 1);
  } else {
    batches_.push_back(std::make_unique<Batch>(Batch{{context_, CommandList::Kind::batch}}));
  }
  batches_.back()->leader.reset();
  batches_.back()->commands.begin();
  is_open_ = true;
}

void Stream::flush_if_full() {
  if (is_open_ && batches_.back()->commands.work() >= CommandList::kFullWork) mark();
}

MarkId Stream::mark() {
  context_.check_usable();
  if (!is_open_) return submitted_;
  is_open_ = false;
  Batch& batch = *batches_.back();
  context_.check_or_lose(batch.commands.end());

  const std::uint64_t end = static_cast<std::uint64_t>(submitted_.load()) + 1;
  const auto start = static_cast<std::uint64_t>(batch.leader_mark);
  const std::uint32_t waits = batch.leader ? 1 : 0;
  const VkTimelineSemaphoreSubmitInfo values{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = waits,
      .pWaitSemaphoreValues = &start,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &end};
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  VkSemaphore leader = batch.leader.get();
  VkSemaphore timeline = timeline_.get();
  VkCommandBuffer buffer = batch.commands.handle();
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &values,
                          .waitSemaphoreCount = waits,
                          .pWaitSemaphores = &leader,
                          .pWaitDstStageMask = &stages,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &buffer,
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &timeline};
  std::unique_lock lock(queue_.mutex);
  context_.check_usable();  // Another executor may have lost the device, and drained this queue.
  const Status status = context_.api().vkQueueSubmit(queue_.handle, 1, &info, VK_NULL_HANDLE);
  lock.unlock();
  context_.check_or_lose(status);
  batch.end = MarkId{end};
  submitted_ = batch.end;
  return batch.end;
}

Status Stream::wait_for(MarkId mark, std::uint64_t nanoseconds) const {
  const auto value = static_cast<std::uint64_t>(mark);
  VkSemaphore timeline = timeline_.get();
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &timeline,
                                 .pValues = &value};
  return context_.api().vkWaitSemaphores(context_.device(), &info, nanoseconds);
}

bool Stream::wait(MarkId mark, std::optional<nanoseconds> limit) {
  context_.check_usable();
  MarkId reached = reached_;
  if (mark <= reached) return true;
  if (mark > submitted_) {
    fail(ErrorCode::invalid_argument, "'{}' never gave out mark {}", context_.id(),
         static_cast<std::uint64_t>(mark));
  }
  const Status status = wait_for(mark, limit ? std::max(*limit, nanoseconds{0}).count() : kForever);
  if (limit && status.result == VK_TIMEOUT) return false;
  // A wait for good that times out has met a hung device.
  if (status.result == VK_TIMEOUT) context_.lose(status.to_string());
  context_.check(status);
  while (reached < mark && !reached_.compare_exchange_weak(reached, mark)) {
  }
  return true;
}

// The leader's mark is already submitted, so the wait cannot block a queue that they share.
void Stream::follow(Stream& leader, MarkId mark) {
  if (leader.wait(mark, nanoseconds{0})) return;
  this->mark();
  open_batch();
  batches_.back()->leader = leader.timeline_;
  batches_.back()->leader_mark = mark;
}

}  // namespace kiln::vulkan

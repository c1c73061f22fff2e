#include "backends/vulkan/context.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "backends/gpu/requests.hpp"
#include "platform/fork.hpp"

namespace kiln::vulkan {
namespace {

DeviceApi create_device(const InstanceApi& api, const Chip& chip) {
  const std::vector<float> priorities(chip.queues.count, 0.5F);
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = chip.queues.family,
                                       .queueCount = chip.queues.count,
                                       .pQueuePriorities = priorities.data()};
  Features features = chip.features;
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = features.link(),
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queues,
      .enabledExtensionCount = static_cast<std::uint32_t>(features.extensions.size()),
      .ppEnabledExtensionNames = features.extensions.data()};
  VkDevice device = VK_NULL_HANDLE;
  check_available(api.vkCreateDevice(chip.handle, &info, nullptr, &device));
  try {
    return {api.vkGetDeviceProcAddr.pointer(), device};
  } catch (...) {
    api.vkDestroyDevice(device, nullptr);
    throw;
  }
}

}  // namespace

Context::Context(const Instance& instance, Chip chip)
    : instance_(instance),
      chip_(std::move(chip)),
      generation_(platform::fork_generation()),
      api_(create_device(instance.api(), chip_)) {
  for (std::uint32_t index = 0; index < chip_.queues.count; ++index) {
    api_.vkGetDeviceQueue(device(), chip_.queues.family, index, &queues_.emplace_back().handle);
  }
}

Context::~Context() {
  if (!is_forked()) instance_.api().vkDestroyDevice(device(), nullptr);
}

Context::Queue& Context::least_used_queue() {
  return *std::ranges::min_element(queues_, {},
                                   [](const Queue& queue) { return queue.users.load(); });
}

void Context::add_features(const std::vector<std::string>& names) {
  chip_.info.features.insert(chip_.info.features.end(), names.begin(), names.end());
}

bool Context::is_forked() const { return generation_ != platform::fork_generation(); }

void Context::check_usable() const {
  if (is_forked()) gpu::refuse_forked(id());
  if (is_lost()) fail(ErrorCode::device_lost, "{}", loss_);
}

// Whoever learns of the loss frees memory next, so the queues are drained before anyone can.
void Context::lose(const std::string& cause) {
  const std::scoped_lock lock(loss_mutex_);
  if (!is_lost()) {
    loss_ = fmt::format("'{}' is lost, with all that its executors hold: {}", id(), cause);
    std::vector<std::unique_lock<std::mutex>> held;
    for (Queue& queue : queues_) {
      held.emplace_back(queue.mutex);
      api_.vkQueueWaitIdle(queue.handle);
    }
    lost_.store(true, std::memory_order_release);
  }
  fail(ErrorCode::device_lost, "{}", loss_);
}

void Context::raise(const Status& status) {
  if (status.result == VK_ERROR_DEVICE_LOST) lose(status.to_string());
  fail(status.is_out_of_memory() ? ErrorCode::out_of_memory : ErrorCode::internal, "on '{}', {}",
       id(), status.to_string());
}

}  // namespace kiln::vulkan

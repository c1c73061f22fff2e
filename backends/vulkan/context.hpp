// One VkDevice, which the executors of a GPU share. It turns the driver's failures into errors, and
// remembers a lost device.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "backends/vulkan/chip.hpp"

namespace kiln::vulkan {

class Context;

template <class Handle>
using Destroy = Function<void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*)>;

/// Gives one of the driver's objects back, even on a lost device, but never in a forked child.
template <class Handle>
struct Destroyer {
  const Context* context = nullptr;
  const Destroy<Handle>* destroy = nullptr;

  void operator()(Handle handle) const noexcept;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle>>;

/// Any thread may use it. Its locks are plain ones, since a forked child never gets as far.
class Context {
 public:
  /// One of the driver's queues. Executors share one only when there are too few.
  struct Queue {
    VkQueue handle = VK_NULL_HANDLE;
    std::mutex mutex;
    std::atomic<int> users{0};
  };

  /// What has been allocated, which the device's limits apply to.
  struct Usage {
    std::mutex mutex;
    std::uint32_t allocations = 0;
    std::array<std::uint64_t, VK_MAX_MEMORY_HEAPS> heap_bytes{};
  };

  Context(const Instance& instance, Chip chip);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const DeviceApi& api() const { return api_; }
  VkDevice device() const { return api_.owner; }
  const Chip& chip() const { return chip_; }
  const std::string& id() const { return chip_.info.id; }
  Usage& usage() { return usage_; }
  Queue& least_used_queue();

  /// For what was measured, before any other thread knows the context.
  void add_features(const std::vector<std::string>& names);

  bool is_lost() const { return lost_.load(std::memory_order_acquire); }
  bool is_forked() const;

  /// Throws device_lost if the device was lost, or this is a forked child.
  void check_usable() const;

  void check(const Status& status) {
    if (!status.ok()) raise(status);
  }

  /// For a call whose failure drops work that was queued, so that nothing later can be trusted.
  void check_or_lose(const Status& status) {
    if (!status.ok()) lose(status.to_string());
  }

  /// Throws device_lost, as every later use will. By then the device runs nothing.
  [[noreturn]] void lose(const std::string& cause);

  template <class Handle>
  Owned<Handle> own(Handle handle, const Destroy<Handle>& destroy) const {
    return {handle, {this, &destroy}};
  }

  template <class Handle, class Create, class Info>
  Owned<Handle> create(const Create& function, const Destroy<Handle>& destroy, const Info& info) {
    Handle handle = VK_NULL_HANDLE;
    check(function(device(), &info, nullptr, &handle));
    return own(handle, destroy);
  }

 private:
  [[noreturn]] void raise(const Status& status);

  const Instance& instance_;
  Chip chip_;
  std::uint64_t generation_;
  DeviceApi api_;
  std::deque<Queue> queues_;
  Usage usage_;
  std::mutex loss_mutex_;
  std::string loss_;  // Written once, before `lost_` is set.
  std::atomic<bool> lost_{false};
};

template <class Handle>
void Destroyer<Handle>::operator()(Handle handle) const noexcept {
  if (!context->is_forked()) (*destroy)(context->device(), handle, nullptr);
}

}  // namespace kiln::vulkan

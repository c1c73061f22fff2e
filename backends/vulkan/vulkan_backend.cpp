#include "backends/vulkan/vulkan_backend.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "backends/gpu/requests.hpp"
#include "backends/vulkan/probe.hpp"
#include "backends/vulkan/vulkan_device.hpp"
#include "platform/files.hpp"
#include "platform/float_environment.hpp"
#include "platform/fork.hpp"

namespace kiln::vulkan {
namespace {

constexpr std::string_view kName = "vulkan";

// A server's display chip has a card in /dev/dri, but no render node.
bool has_render_node() {
  try {
    return platform::file_status("/dev/dri") &&
           std::ranges::any_of(platform::list_directory("/dev/dri"),
                               [](const std::string& name) { return name.starts_with("renderD"); });
  } catch (const Error&) {
    return false;
  }
}

// Starting the drivers takes tens of milliseconds, which a machine with no GPU should not pay.
bool may_have_gpu() {
  const auto is_set = [](const char* variable) { return std::getenv(variable) != nullptr; };
  return is_set("VK_DRIVER_FILES") || is_set("VK_ADD_DRIVER_FILES") || is_set("VK_ICD_FILENAMES") ||
         platform::file_status("/dev/nvidiactl") || platform::file_status("/dev/dxg") ||
         has_render_node();
}

class VulkanBackend final : public Backend {
 public:
  int preference_bound() override {
    return may_have_gpu() ? kDiscretePreference : kSoftwarePreference;
  }

  // One GPU that Kiln cannot use must not hide the others.
  std::vector<DeviceInfo> devices() override {
    const std::unique_lock lock = start();
    std::vector<DeviceInfo> found;
    std::string reasons;
    for (const Chip& chip : describe_chips(*instance_)) {
      if (chip.unusable.empty()) found.push_back(chip.info);
      reasons += (reasons.empty() ? "" : "; ") + chip.unusable;
    }
    if (found.empty()) fail(ErrorCode::device_unavailable, "no usable GPU: {}", reasons);
    return found;
  }

  std::shared_ptr<Device> open(std::string_view address, const ExecutorOptions& options) override {
    if (options.stream) {
      fail(ErrorCode::invalid_argument, "a Vulkan device has no streams, and cannot queue on one");
    }
    try {
      return std::make_shared<VulkanDevice>(context_for(gpu::parse_ordinal(kName, address)),
                                            options);
    } catch (const Error& error) {
      fail(error.code(), "cannot open '{}{}{}': {}", kName, address.empty() ? "" : ":", address,
           error.what());
    }
  }

 private:
  // Returns with the instance made and the lock held. The lock is a plain one, since a driver may
  // fork a helper while it starts. A child that could find it taken is refused first.
  std::unique_lock<std::mutex> start() {
    const std::uint64_t generation = gpu::claim_driver(generation_);
    std::unique_lock lock(mutex_);
    generation_ = generation;
    try {
      const platform::DefaultFloatEnvironment inherited_by_driver_threads;
      if (instance_ == nullptr) instance_ = new Instance;
    } catch (...) {
      generation_ = gpu::kNeverStarted;
      throw;
    }
    return lock;
  }

  std::shared_ptr<Context> context_for(int ordinal) {
    const std::unique_lock lock = start();
    const platform::DefaultFloatEnvironment inherited_by_driver_threads;
    const std::vector<Chip> chips = describe_chips(*instance_);
    gpu::check_ordinal(kName, ordinal, static_cast<int>(chips.size()));
    const Chip& chip = chips[ordinal];
    if (!chip.unusable.empty()) fail(ErrorCode::device_unavailable, "{}", chip.unusable);

    std::shared_ptr<Context> context = contexts_[chip.handle].lock();
    if (context && !context->is_lost()) return context;
    context = std::make_shared<Context>(*instance_, chip);
    context->add_features(probe(*context));
    contexts_[chip.handle] = context;
    return context;
  }

  gpu::DriverStart generation_{gpu::kNeverStarted};  // Of the process that started the drivers.
  std::mutex mutex_;
  const Instance* instance_ = nullptr;  // Never freed: devices can outlive everything.
  std::map<VkPhysicalDevice, std::weak_ptr<Context>> contexts_;
};

}  // namespace

std::shared_ptr<Backend> make_backend() { return std::make_shared<VulkanBackend>(); }

}  // namespace kiln::vulkan

#pragma once

#include <kiln/device.hpp>
#include <memory>
#include <unordered_map>

#include "backends/vulkan/clock.hpp"
#include "backends/vulkan/launch.hpp"
#include "backends/vulkan/stream.hpp"

namespace kiln::vulkan {

/// One in-order stream on a device that other executors may share.
class VulkanDevice final : public Device {
 public:
  VulkanDevice(std::shared_ptr<Context> context, const ExecutorOptions& options);

  const DeviceInfo& info() const override { return context_->chip().info; }

  std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind kind) override;
  std::string limit_met() const override { return limit_met_; }
  void release(SlabId slab) noexcept override;

  ImageId load(const Image& image) override;
  void unload(ImageId image) noexcept override;

  void submit(const Command& command) override;

  SequenceId record(std::span<const Command> commands) override;
  void replay(SequenceId sequence) override;
  void discard(SequenceId sequence) noexcept override;

  MarkId mark() override;
  bool wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) override;
  void follow(const std::shared_ptr<Device>& other, MarkId mark) override;

  TimestampId timestamp() override;
  std::chrono::nanoseconds take_timestamp(TimestampId timestamp) override;

 private:
  template <class NextList>
  void add(const Command& command, NextList next_list);
  void end_command();

  std::shared_ptr<Context> context_;  // First, so that it outlives all that it gave out.
  CacheFolder cache_;
  bool repeatable_;
  std::string limit_met_;
  Parameter parameter_ = make_parameter();
  std::unordered_map<SlabId, std::unique_ptr<Allocation>> slabs_;
  std::unordered_map<ImageId, std::unique_ptr<LoadedImage>> images_;
  std::unordered_map<SequenceId, std::unique_ptr<CommandList>> sequences_;
  Clock clock_{*context_};
  bool follows_timestamp_ = false;
  Stream stream_{*context_};  // Last, so that its work ends before anything is freed.
};

}  // namespace kiln::vulkan

#pragma once

#include <kiln/device.hpp>
#include <memory>
#include <unordered_map>
#include <vector>

#include "backends/gpu/sequence.hpp"

namespace kiln::gpu {

/// One stream on one GPU. CudaDevice and AmdgpuDevice are this, each with its own Driver.
class GpuDevice : public Device {
 public:
  GpuDevice(const Driver& driver, Chip chip, const ExecutorOptions& options);
  ~GpuDevice() override;

  const DeviceInfo& info() const override { return context_.chip().info; }

  std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind kind) override;
  Slab borrow(void* address, std::uint64_t bytes) override;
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

  void* native_stream() override;
  void follow_stream(void* stream) override;
  bool lead_stream(void* stream) override;

 private:
  void order(Handle first, Handle second);

  Context context_;  // First, so that it outlives all that it gave out.
  bool repeatable_;
  Owned own_stream_;
  Handle stream_;
  bool stream_is_shared_;  // Others may queue on it, so no mark is known to be its end.
  std::optional<MarkId> end_{MarkId{}};  // The latest mark, unless something was queued since.
  Timeline timeline_{context_, stream_};
  Clock clock_{context_, stream_};
  Uploader uploader_{context_, timeline_, stream_};
  Owned ordering_event_;
  std::vector<std::byte> arguments_;  // Of the command that is being submitted.
  std::unordered_map<SlabId, std::unique_ptr<SlabRecord>> slabs_;
  std::unordered_map<ImageId, std::unique_ptr<LoadedImage>> images_;
  std::unordered_map<SequenceId, std::unique_ptr<Sequence>> sequences_;
};

}  // namespace kiln::gpu

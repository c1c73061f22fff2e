// A back end whose devices are the CPU with a fault: "faulty:idle" skips every launch, and
// "faulty:lost" is lost at its first.
#pragma once

#include <kiln/backend.hpp>
#include <kiln/error.hpp>
#include <utility>

namespace kiln::bench {

class FaultyDevice : public Device {
 public:
  FaultyDevice(std::shared_ptr<Device> inner, bool gets_lost)
      : inner_(std::move(inner)), gets_lost_(gets_lost) {}

  void submit(const Command& command) override {
    if (!std::holds_alternative<LaunchCommand>(command)) {
      inner_->submit(command);
    } else {
      misbehave();
    }
  }
  void replay(SequenceId /*sequence*/) override { misbehave(); }

  const DeviceInfo& info() const override { return inner_->info(); }
  std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind kind) override {
    return inner_->reserve(bytes, kind);
  }
  void release(SlabId slab) noexcept override { inner_->release(slab); }
  ImageId load(const Image& image) override { return inner_->load(image); }
  void unload(ImageId image) noexcept override { inner_->unload(image); }
  SequenceId record(std::span<const Command> commands) override { return inner_->record(commands); }
  void discard(SequenceId sequence) noexcept override { inner_->discard(sequence); }
  MarkId mark() override { return inner_->mark(); }
  bool wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) override {
    return inner_->wait(mark, limit);
  }
  TimestampId timestamp() override { return inner_->timestamp(); }
  std::chrono::nanoseconds take_timestamp(TimestampId timestamp) override {
    return inner_->take_timestamp(timestamp);
  }

 private:
  void misbehave() const {
    if (gets_lost_) throw Error(ErrorCode::device_lost, "the device fell off the bus");
  }

  std::shared_ptr<Device> inner_;
  bool gets_lost_;
};

class FaultyBackend : public Backend {
 public:
  std::vector<DeviceInfo> devices() override {
    throw Error(ErrorCode::device_unavailable, "these open only by name");
  }
  std::shared_ptr<Device> open(std::string_view address, const ExecutorOptions& options) override {
    return std::make_shared<FaultyDevice>(open_device("cpu", options), address == "lost");
  }
};

}  // namespace kiln::bench

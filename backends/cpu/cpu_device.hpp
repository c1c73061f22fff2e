#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <kiln/device.hpp>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/cpu/mapping.hpp"
#include "backends/cpu/queue.hpp"
#include "platform/library.hpp"

namespace kiln::cpu {

/// Turns commands into tasks for a queue. Each handle is the address of the record behind it, so a
/// launch looks nothing up.
class CpuDevice final : public Device {
 public:
  /// It reserves at most `capacity_bytes`: the system would grant more, and then kill the process.
  CpuDevice(DeviceInfo info, const QueueOptions& options, std::uint64_t capacity_bytes);

  const DeviceInfo& info() const override { return info_; }

  std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind kind) override;
  Slab borrow(void* address, std::uint64_t bytes) override;
  void release(SlabId slab) noexcept override;
  std::uint64_t scratch_bytes() const override;
  std::uint64_t release_scratch() override { return queue_.release_scratch(); }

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

  int host_threads() override { return queue_.running_threads(); }
  void submit_host_tasks(const HostTasks& tasks) override;

 private:
  struct SlabRecord {
    std::byte* base = nullptr;
    Mapping mapping;  // Null if it is borrowed.
    std::uint64_t counted_bytes = 0;
  };
  struct ImageRecord {
    platform::Library library;
    std::vector<LoadedEntry> entries;
  };
  struct SequenceRecord {
    std::vector<Task> tasks;
    std::vector<std::uint64_t> arguments;
  };

  static std::byte* address_of(const Location& location);
  std::uint64_t next_stagger();
  Task resolve(const Command& command, std::uint64_t* arguments) const;
  Task resolve_launch(const LaunchCommand& launch, std::uint64_t* arguments) const;
  void check_fits(const Target& target) const;
  void wait_for_foreign(Device& other, MarkId mark) noexcept;

  DeviceInfo info_;
  std::uint64_t capacity_bytes_;
  std::uint64_t reserved_bytes_ = 0;
  std::uint64_t staggered_slabs_ = 0;
  std::unordered_map<SlabId, std::unique_ptr<SlabRecord>> slabs_;
  std::unordered_map<ImageId, std::unique_ptr<ImageRecord>> images_;
  std::unordered_map<SequenceId, std::unique_ptr<SequenceRecord>> sequences_;
  std::vector<std::uint64_t> arguments_;  // Of the command that is being submitted.
  std::deque<Clock::time_point> timestamps_;
  std::vector<TimestampId> vacant_timestamps_;

  // Set once a followed device has failed, after which this one's results cannot be trusted.
  std::atomic<bool> lost_{false};
  std::string lost_reason_;

  Queue queue_;  // Last, so that its work ends before anything that it uses.
};

}  // namespace kiln::cpu

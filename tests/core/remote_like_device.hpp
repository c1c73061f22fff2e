// A back end of the tests' own, as awkward as the Device interface allows.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <kiln/backend.hpp>
#include <mutex>
#include <set>

namespace kiln::test {

/// Wraps the CPU device. The host cannot see its memory, and nothing runs before a mark. It fails
/// the test if something that queued work names is released, or if anything is left at its end.
class RemoteLikeDevice : public Device {
 public:
  /// What a test can read and set, even after the device is gone.
  struct Controls {
    int calls = 0;
    int failing_call = -1;  ///< This one throws an `io` error.
    bool lost = false;      ///< Every call that can throws device_lost.
    bool show_memory = false;
  };

  explicit RemoteLikeDevice(std::shared_ptr<Controls> controls = std::make_shared<Controls>());
  ~RemoteLikeDevice() override;

  /// While held, even marked work stays queued. A wait without a limit ends a lenient hold, and
  /// blocks on a strict one.
  void hold(bool strict = false);
  void resume();
  void await_blocked_wait();
  std::size_t loaded_images();

  const DeviceInfo& info() const override { return info_; }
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
  TimestampId timestamp() override;
  std::chrono::nanoseconds take_timestamp(TimestampId timestamp) override;

 private:
  using Names = std::set<std::uint64_t>;
  struct Work {
    std::function<void()> run;
    Names uses;
  };

  std::unique_lock<std::mutex> enter();
  void queue(Work work);
  void run_marked();
  void forget(Names& live, std::uint64_t name);

  std::shared_ptr<Controls> controls_;
  std::shared_ptr<Device> cpu_ = open_device("cpu");
  DeviceInfo info_ = cpu_->info();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Work> work_;
  std::uint64_t done_ = 0;
  std::uint64_t marked_ = 0;
  bool held_ = false;
  bool strict_ = false;
  bool blocked_ = false;
  Names slabs_;
  Names images_;
  Names sequences_;
  std::vector<Names> sequence_uses_;
  std::vector<SequenceId> cpu_sequences_;
  std::deque<std::optional<TimestampId>> cpu_timestamps_;
};

/// Makes "remote_like" open such a device.
void register_remote_like_backend();

}  // namespace kiln::test

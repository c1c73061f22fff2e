// Lets a session's allocations be Tensors.
#pragma once

#include <kiln/executor.hpp>
#include <mutex>

#include "remote/client/channel.hpp"
#include "remote/client/local_slabs.hpp"

namespace kiln::remote {

/// A channel on which threads take turns.
struct SharedChannel {
  explicit SharedChannel(const Url& url) : channel(url) {}

  /// Returns what `read` makes of the reply.
  template <class Read>
  auto ask(const Message& request, const Read& read) {
    const std::scoped_lock lock(mutex);
    return read(channel.ask(request));
  }
  void ask(const Message& request) {
    ask(request, [](const Message& /*reply*/) {});
  }
  /// For destructors.
  void free(const Message& request) noexcept;

  std::mutex mutex;
  Channel channel;
};

/// A device that only copies, at once. Each slab that it borrows is one allocation on the server,
/// and those that it reserves, for the executor's own use, lie in this process.
class SessionMemory final : public Device {
 public:
  explicit SessionMemory(std::shared_ptr<SharedChannel> channel);

  /// `free` is sent when the last handle goes. `executor` must be this device's.
  Tensor adopt(const Executor& executor, const WireTensor& tensor, const Message& free);
  /// Throws unless the tensor is this device's.
  WireTensor describe(const Tensor& tensor) const;

  const DeviceInfo& info() const override { return info_; }
  std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind kind) override;
  Slab borrow(void* address, std::uint64_t bytes) override;
  void release(SlabId slab) noexcept override;
  void submit(const Command& command) override;
  MarkId mark() override { return {}; }
  bool wait(MarkId /*mark*/, std::optional<std::chrono::nanoseconds> /*limit*/) override {
    return true;
  }

  ImageId load(const Image& /*image*/) override { refuse(); }
  void unload(ImageId /*image*/) noexcept override {}
  SequenceId record(std::span<const Command> /*commands*/) override { refuse(); }
  void replay(SequenceId /*sequence*/) override { refuse(); }
  void discard(SequenceId /*sequence*/) noexcept override {}
  TimestampId timestamp() override { refuse(); }
  std::chrono::nanoseconds take_timestamp(TimestampId /*timestamp*/) override { refuse(); }

 private:
  [[noreturn]] static void refuse();
  WireTensor bytes_at(const Location& location, std::uint64_t bytes) const;

  std::shared_ptr<SharedChannel> channel_;
  DeviceInfo info_;
  LocalSlabs local_;
  std::uint64_t last_local_ = 0;

  mutable std::mutex mutex_;  // For the rest.
  std::unordered_map<SlabId, WireTensor> remote_;
  std::uint64_t last_address_ = 0;
};

}  // namespace kiln::remote

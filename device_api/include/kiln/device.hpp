// The interface that a back end implements. Allocation, errors and profiling are built above it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <kiln/commands.hpp>
#include <kiln/executor_options.hpp>
#include <kiln/export.hpp>
#include <kiln/image.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kiln {

/// What a device is and what it can do.
struct DeviceInfo {
  std::string id;      ///< What opens it: "cpu", "cuda:1".
  std::string name;    ///< The maker's name for it.
  std::string driver;  ///< The name and version of the software that runs its code.
  /// The names of the targets that it runs, best first. The JIT compiles for the first.
  std::vector<std::string> targets;
  std::vector<std::string> features;  ///< Those that an image's Target may ask for.
  std::uint64_t memory_bytes = 0;     ///< All of it, used or not.
  /// The largest slab, and so the largest tensor or arena. 0 if only the memory limits it.
  std::uint64_t max_allocation_bytes = 0;
  int compute_units = 0;  ///< Threads on a CPU, multiprocessors on a GPU. 0 if it does not say.
  /// "auto" takes the highest: 10 for a CPU, more for a real GPU, less for an emulated one.
  int preference = 0;
  int dlpack_type = 0;  ///< Its DLDeviceType, or 0 if DLPack cannot name its memory.
  int ordinal = 0;      ///< Its number within its back end.
  /// Kernels can store to a staging slab's address, and the host sees that after a later mark.
  bool kernels_reach_staging = false;
  bool commits_on_touch = false;         ///< Whether it offers MemoryKind::lazy.
  std::uint32_t max_group_items = 1024;  ///< The largest Group that it runs.
  std::uint64_t max_shared_bytes = 0;    ///< For one group. 0 if only the compiler limits it.
};

/// What a slab is for.
enum class MemoryKind : std::uint8_t {
  device,   ///< What kernels use.
  staging,  ///< Host memory that copies can reach.
  lazy,     ///< Device memory that starts as zeros, and takes room only where it is written.
};

/// One large piece of memory.
struct Slab {
  SlabId id{};
  std::uint64_t address = 0;  ///< As kernels and other libraries on the device see it.
  std::byte* host = nullptr;  ///< As the host sees it: null if it cannot, never for staging.
};

/// Calls of `run`, one for each number below `count`. It must not throw.
struct HostTasks {
  int count = 0;
  void (*run)(void* context, int number) = nullptr;
  void* context = nullptr;
};

/// One in-order queue, with its memory and code.
///
/// Any thread may call wait() at any time; the caller serialises all the other methods. What it
/// releases, unloads or discards is no longer used by queued work, and it destroys only an idle
/// device. A device copies what a call's arguments point to, if it needs them later.
class KILN_API Device {
 public:
  /// The alignment of every reserved slab.
  static constexpr std::size_t kSlabAlignment = 256;

  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device();

  /// It never changes.
  virtual const DeviceInfo& info() const = 0;

  /// Memory with unspecified contents, or nothing if the device has too little left.
  virtual std::optional<Slab> reserve(std::uint64_t bytes, MemoryKind kind) = 0;
  /// The limit that the latest reserve() met, if it was not the size of the memory. Else empty.
  virtual std::string limit_met() const;
  /// Names device memory that belongs to someone else. The default throws unsupported.
  virtual Slab borrow(void* address, std::uint64_t bytes);
  /// Frees a reserved slab, or forgets a borrowed one.
  virtual void release(SlabId slab) noexcept = 0;
  /// Memory that the device holds for its own use while it runs launches. The default is 0.
  virtual std::uint64_t scratch_bytes() const;
  /// Frees that memory until it is needed again, and returns its bytes. It may wait for the queue.
  virtual std::uint64_t release_scratch();

  /// Makes an image for one of info().targets ready to launch, until it is unloaded.
  virtual ImageId load(const Image& image) = 0;
  virtual void unload(ImageId image) noexcept = 0;

  /// Queues a command. In the steady state it must not allocate.
  virtual void submit(const Command& command) = 0;

  /// Prepares commands to be queued together, any number of times. It runs none of them.
  virtual SequenceId record(std::span<const Command> commands) = 0;
  /// Queues them.
  virtual void replay(SequenceId sequence) = 0;
  virtual void discard(SequenceId sequence) noexcept = 0;

  /// The point after all that is queued now. That work then finishes with no further call.
  virtual MarkId mark() = 0;
  /// Whether the queue reached `mark` within `limit`. Zero polls, and no limit waits for good.
  virtual bool wait(MarkId mark, std::optional<std::chrono::nanoseconds> limit) = 0;
  /// Holds back later commands until `other` reaches `mark`. The default blocks the caller.
  virtual void follow(const std::shared_ptr<Device>& other, MarkId mark);

  /// Queues a reading of the device's clock.
  virtual TimestampId timestamp() = 0;
  /// Takes a reading, once, after a later mark was reached. Only differences have a meaning.
  virtual std::chrono::nanoseconds take_timestamp(TimestampId timestamp) = 0;

  /// The driver's own queue, such as a CUstream. The default is null.
  virtual void* native_stream();
  /// Holds back later commands until the work now in `stream`, another of the driver's queues, has
  /// ended. Null is the driver's default stream. The default, for no streams, does nothing.
  virtual void follow_stream(void* stream);
  /// The reverse: holds back later work in `stream`. The default cannot, and returns false.
  virtual bool lead_stream(void* stream);

  /// How many tasks of host code it runs at once, counting a thread that waits with no limit. The
  /// default is 0, for a device that runs none. Any other's memory must be the host's.
  virtual int host_threads();
  /// Queues `tasks`, which must last until they have ended. Up to host_threads() of them may wait
  /// for each other. The default throws unsupported.
  virtual void submit_host_tasks(const HostTasks& tasks);
};

}  // namespace kiln

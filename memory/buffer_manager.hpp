// Hands out pieces of a few large slabs, so that making a tensor does not call a driver.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/device.hpp>
#include <kiln/memory_stats.hpp>
#include <memory>

namespace kiln {

/// A piece of a slab, aligned to BufferManager::kAlignment.
struct Buffer {
  Location location;
  std::uint64_t address = 0;  ///< As the device sees it.
  std::byte* host = nullptr;  ///< Null if the host cannot reach it.
  std::uint64_t size = 0;     ///< As asked for.
  std::uint32_t block = 0;    ///< The manager's own handle.
};

/// Allocates and frees in constant time, merging free neighbours. A freed piece is reused at once,
/// which the device's in-order queue makes safe. Calls are serialised with the device's.
class BufferManager {
 public:
  static constexpr std::uint64_t kAlignment = Device::kSlabAlignment;

  /// Reserves the arena at once if `options` asks for one.
  BufferManager(Device& device, MemoryKind kind, const MemoryOptions& options);
  /// Releases every slab. The device must be idle.
  ~BufferManager();
  BufferManager(const BufferManager&) = delete;
  BufferManager& operator=(const BufferManager&) = delete;

  /// Zero bytes is allowed. Before it gives up it trims and tries again; then it throws
  /// out_of_memory with the sizes, and stays usable.
  Buffer allocate(std::uint64_t bytes);
  void free(const Buffer& buffer) noexcept;

  /// Waits for the device if there are wholly free slabs, releases them, and returns their bytes.
  /// A fixed arena is kept.
  std::uint64_t trim();

  MemoryStats stats() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace kiln

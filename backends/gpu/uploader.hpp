// Sends argument blocks that are too large for a kernel's parameter to device memory.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "backends/gpu/timeline.hpp"

namespace kiln::gpu {

/// Copies through pinned pages, which it reuses once the stream has passed them. It waits only
/// when megabytes are still queued. One thread at a time may use it, inside a Scope.
class Uploader {
 public:
  Uploader(Context& context, Timeline& timeline, Handle stream)
      : context_(context), timeline_(timeline), stream_(stream) {}

  /// Queues a copy of what `bytes` holds now.
  void upload(Handle to, std::span<const std::byte> bytes);

  /// The device address of `arguments`, for the launches queued before the next call.
  Handle place_arguments(std::span<const std::byte> arguments);

 private:
  struct Page {
    Owned memory;
    MarkId last_use{};
  };

  void turn_page();

  Context& context_;
  Timeline& timeline_;
  Handle stream_;
  std::vector<Page> pages_;  // Oldest first; the last is being filled.
  std::size_t used_ = 0;
  Owned block_;
  std::vector<std::byte> block_contents_;
};

}  // namespace kiln::gpu

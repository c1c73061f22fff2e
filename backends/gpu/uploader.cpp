#include "backends/gpu/uploader.hpp"

#include <algorithm>
#include <cstring>

#include "image/argument_layout.hpp"

namespace kiln::gpu {
namespace {

constexpr std::size_t kPageBytes = std::size_t{256} * 1024;
constexpr std::size_t kMaxPages = 32;

}  // namespace

void Uploader::turn_page() {
  if (!pages_.empty()) {
    pages_.back().last_use = timeline_.mark();
    std::optional<std::chrono::nanoseconds> limit;
    if (pages_.size() < kMaxPages) limit.emplace(0);
    if (timeline_.wait(pages_.front().last_use, limit)) {
      std::ranges::rotate(pages_, pages_.begin() + 1);
      return;
    }
  }
  pages_.push_back({context_.allocate(kPageBytes, MemoryKind::staging)});
}

void Uploader::upload(Handle to, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const std::size_t size = std::min(bytes.size() - done, kPageBytes);
    if (pages_.empty() || used_ + size > kPageBytes) {
      turn_page();
      used_ = 0;
    }
    std::byte* from = static_cast<std::byte*>(pages_.back().memory.get()) + used_;
    std::memcpy(from, bytes.data() + done, size);
    used_ += size;
    context_.check(context_.driver().copy(static_cast<std::byte*>(to) + done, from, size, stream_));
    done += size;
  }
}

// One block serves all launches, since the stream runs each copy after the launch before it.
Handle Uploader::place_arguments(std::span<const std::byte> arguments) {
  if (!block_) {
    block_contents_.reserve(kMaxArgumentBytes);
    block_ = context_.allocate(kMaxArgumentBytes, MemoryKind::device);
  }
  // Kernels take the header, which differs for every launch, from their parameter.
  const std::span slots = arguments.subspan(sizeof(device_abi::LaunchHeader));
  if (!std::ranges::equal(slots, block_contents_)) {
    block_contents_.clear();
    upload(block_.get(), arguments);
    block_contents_.assign(slots.begin(), slots.end());
  }
  return block_.get();
}

}  // namespace kiln::gpu

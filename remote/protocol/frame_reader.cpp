#include "remote/protocol/frame_reader.hpp"

#include <algorithm>

#include "platform/bytes.hpp"

namespace kiln::remote {
namespace {

constexpr std::size_t kSizeBytes = sizeof(std::uint64_t);
constexpr std::size_t kReadAhead = std::size_t{64} << 10U;
constexpr std::size_t kMostKept = std::size_t{32} << 20U;
constexpr std::size_t kGrowth = 4;

}  // namespace

void FrameReader::move_to(std::size_t capacity) {
  const std::size_t held = end_ - begin_;
  if (capacity != capacity_) {
    auto moved = std::make_unique_for_overwrite<std::byte[]>(capacity);
    std::copy_n(buffer_.get() + begin_, held, moved.get());
    buffer_ = std::move(moved);
    capacity_ = capacity;
  } else if (begin_ != 0) {
    std::copy_n(buffer_.get() + begin_, held, buffer_.get());
  }
  begin_ = 0;
  end_ = held;
}

// It reads little past the end of a large frame, which it would only have to move.
std::span<std::byte> FrameReader::room() {
  const std::size_t held = end_ - begin_;
  const std::size_t goal = std::max(wanted_, held + kReadAhead);
  const std::size_t needed = std::min(goal, kGrowth * std::max(held, kReadAhead));
  const bool keeps = held + kReadAhead <= capacity_ || goal <= capacity_;
  move_to(keeps && (capacity_ <= kMostKept || goal > kMostKept) ? capacity_ : needed);
  return {buffer_.get() + end_, std::min(goal, capacity_) - end_};
}

std::optional<std::span<const std::byte>> FrameReader::next(std::uint64_t most_bytes) {
  wanted_ = 0;
  while (end_ - begin_ >= kSizeBytes) {
    platform::ByteReader held({buffer_.get() + begin_, end_ - begin_});
    const auto size = held.take<std::uint64_t>();
    if (size > most_bytes)
      fail(ErrorCode::invalid_file, "a frame has {} bytes, and the limit is {}", size, most_bytes);
    if (size > held.rest().size()) {
      wanted_ = kSizeBytes + size;
      break;
    }
    begin_ += kSizeBytes + size;
    if (size != 0) return held.take(size);
  }
  return std::nullopt;
}

}  // namespace kiln::remote

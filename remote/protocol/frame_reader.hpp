#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace kiln::remote {

/// The largest frame, and so the largest upload or download.
inline constexpr std::uint64_t kMostFrameBytes = std::uint64_t{1} << 30U;

/// Cuts a stream of bytes into frames, each of which follows its 64-bit size. Its memory follows
/// the bytes that have arrived, never the size that a frame claims.
class FrameReader {
 public:
  /// Where the next bytes go. It is never empty, and ends the life of the last frame.
  std::span<std::byte> room();
  void add(std::size_t bytes) { end_ += bytes; }

  /// The next frame without its size, if all of it is here. Throws invalid_file past `most_bytes`.
  std::optional<std::span<const std::byte>> next(std::uint64_t most_bytes = kMostFrameBytes);

  bool is_between_frames() const { return begin_ == end_; }

 private:
  void move_to(std::size_t capacity);

  std::unique_ptr<std::byte[]> buffer_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t wanted_ = 0;  // From begin_, for the frame that has begun.
};

}  // namespace kiln::remote

#pragma once

#include <deque>

#include "remote/protocol/batch.hpp"
#include "remote/transport/stream.hpp"

namespace kiln::remote {

/// What a client sent while its session was busy. The caller serialises all reads of the stream.
class ReadAhead {
 public:
  /// Keeps some of what has arrived by the deadline. False if nothing has, or if there is no room.
  bool fill(Stream& stream, Deadline deadline) {
    if (held_ >= 2 * kMostUnansweredBytes) return false;
    const std::size_t bytes = stream.read_some(scratch_, deadline);
    if (bytes != 0) pieces_.emplace_back(scratch_.data(), scratch_.data() + bytes);
    held_ += bytes;
    return bytes != 0;
  }

  /// As Stream::read_some, with what it kept first.
  std::size_t read_some(Stream& stream, std::span<std::byte> room, Deadline deadline) {
    if (pieces_.empty()) return stream.read_some(room, deadline);
    const std::size_t bytes = std::min(room.size(), pieces_.front().size() - taken_);
    std::copy_n(&pieces_.front()[taken_], bytes, room.data());
    held_ -= bytes;
    taken_ += bytes;
    if (taken_ == pieces_.front().size()) {
      pieces_.pop_front();
      taken_ = 0;
    }
    return bytes;
  }

 private:
  static constexpr std::size_t kPieceBytes = std::size_t{64} << 10U;

  std::vector<std::byte> scratch_ = std::vector<std::byte>(kPieceBytes);
  std::deque<std::vector<std::byte>> pieces_;
  std::size_t taken_ = 0;  // Of the first piece.
  std::uint64_t held_ = 0;
};

}  // namespace kiln::remote

// A client's connection, after its handshake.
#pragma once

#include <atomic>
#include <mutex>

#include "remote/client/url.hpp"
#include "remote/protocol/frame_reader.hpp"
#include "remote/protocol/items.hpp"

namespace kiln::remote {

/// One thread may send while another receives. Once either has failed, both throw device_lost.
class Channel {
 public:
  /// Throws device_unavailable.
  explicit Channel(const Url& url);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  const std::string& name() const { return name_; }

  /// `more` extends the request's last bytes. `stalled` must take replies that are due, since the
  /// server may be waiting to send one.
  void send(const Message& request, Bytes more = {}, const std::function<void()>& stalled = {});

  /// The next reply, or null at the deadline. It lasts until the next call.
  const Message* receive(Deadline deadline);

  /// Both of those. It throws the error of an exception.
  const Message& ask(const Message& request);

  /// Throws for good.
  [[noreturn]] void lose(std::string_view reason);
  void check_alive();

 private:
  std::string name_;
  std::unique_ptr<Stream> stream_;
  std::optional<Seconds> timeout_;
  Deadline end_;  // When a server that keeps the time limit would have said so.
  std::uint64_t generation_;

  Frame frame_;
  FrameReader input_;
  Message reply_;

  std::atomic<bool> is_lost_{false};
  std::mutex loss_mutex_;
  std::string loss_;
};

}  // namespace kiln::remote

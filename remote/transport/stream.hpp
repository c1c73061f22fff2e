// A connection's bytes, over TCP or WebSocket.
#pragma once

#include <chrono>
#include <functional>
#include <kiln/error.hpp>
#include <kiln/value.hpp>
#include <memory>
#include <optional>
#include <string>

#include "remote/protocol/handshake.hpp"

namespace kiln::remote {

using Clock = std::chrono::steady_clock;
/// Clock::time_point::max() is never.
using Deadline = Clock::time_point;

inline Deadline after(std::optional<Seconds> time) {
  return time && *time < kLongestTime
             ? Clock::now() + std::chrono::duration_cast<Clock::duration>(*time)
             : Deadline::max();
}

struct Address {
  /// Reads "host:port" or "[::1]:port". Throws invalid_argument.
  static Address parse(std::string_view text);
  std::string to_string() const;

  /// Whether all that the host's name stands for is. Throws device_unavailable if it is unknown.
  bool is_loopback() const;

  std::string host;
  int port = 0;
};

/// Errors, the end of the connection among them, have the code device_lost. On TCP, one thread may
/// read while another writes.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Each returns how many bytes it moved, or 0 at the deadline.
  virtual std::size_t read_some(std::span<std::byte> room, Deadline deadline) = 0;
  virtual std::size_t write_some(std::span<const Bytes> parts, Deadline deadline) = 0;

  /// Whether the peer closed the connection by the deadline. Any thread may call it at any time.
  virtual bool await_close(Deadline deadline) = 0;

  /// These two throw at the deadline. `stalled` is called while the peer takes nothing.
  void read(std::span<std::byte> room, Deadline deadline);
  void write(std::array<Bytes, 3> parts, Deadline deadline,
             const std::function<void()>& stalled = {});

  template <class T>
  T read(Deadline deadline) {
    T value{};
    read(std::as_writable_bytes(std::span(&value, 1)), deadline);
    return value;
  }

  /// A 32-bit size, and that much text. Throws past `most_bytes`.
  std::string read_text(std::int32_t most_bytes, Deadline deadline);
};

std::unique_ptr<Stream> dial_tcp(const Address& address, Deadline deadline);
/// Takes over a connected socket.
std::unique_ptr<Stream> adopt_tcp(int descriptor, bool is_v6);
std::unique_ptr<Stream> dial_websocket(const Address& address, const std::string& path,
                                       Deadline deadline);

/// Sends a greeting, and returns the text of the peer's. Throws with the meaning of a refusal.
std::string exchange_greetings(Stream& stream, Bytes greeting, Deadline deadline);

/// From a file, or else from KILN_RPC_KEY_FILE or KILN_RPC_KEY. Empty if there is none.
std::string read_secret_key(const std::string& file);

}  // namespace kiln::remote

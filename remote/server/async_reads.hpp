// What the supervising process reads from sockets, within a time limit.
#pragma once

#include <boost/asio/read.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "platform/fail.hpp"
#include "remote/server/supervisor.hpp"

namespace kiln::remote {

/// Closes the socket if this object lives past the limit.
class SocketTimer {
 public:
  SocketTimer(Tcp::socket& socket, Seconds limit)
      : timer_(socket.get_executor(), after(limit)),
        socket_(std::make_shared<Tcp::socket*>(&socket)) {
    timer_.async_wait([weak = std::weak_ptr(socket_)](const SystemError& /*cancelled*/) {
      if (const auto alive = weak.lock()) (*alive)->close();
    });
  }

 private:
  asio::steady_timer timer_;
  std::shared_ptr<Tcp::socket*> socket_;
};

inline std::string reason_of(const std::exception& error) {
  const auto* system = dynamic_cast<const boost::system::system_error*>(&error);
  if (system == nullptr) return error.what();
  if (system->code() == asio::error::operation_aborted)
    return "it passed the time limit of a handshake";
  return system->code() == asio::error::eof ? "the other end closed the connection"
                                            : system->code().message();
}

inline Task<std::int32_t> read_number(Tcp::socket& socket) {
  std::int32_t number = 0;
  co_await asio::async_read(socket, asio::buffer(&number, sizeof number), asio::use_awaitable);
  co_return number;
}

/// A 32-bit size, and that much text.
inline Task<std::string> read_text(Tcp::socket& socket, std::int32_t most_bytes) {
  const std::int32_t size = co_await read_number(socket);
  if (size < 0 || size > most_bytes)
    fail(ErrorCode::device_lost, "it sent a text of {} bytes, and the limit is {}", size,
         most_bytes);
  std::string text(size, '\0');
  co_await asio::async_read(socket, asio::buffer(text), asio::use_awaitable);
  co_return text;
}

}  // namespace kiln::remote

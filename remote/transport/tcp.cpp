#include <poll.h>
#include <sys/ioctl.h>

#include <boost/asio/connect.hpp>

#include "platform/fail.hpp"
#include "platform/thread.hpp"
#include "remote/transport/sockets.hpp"

namespace kiln::remote {
namespace {

// An answer often comes sooner than a sleeping thread would wake.
constexpr std::chrono::microseconds kSpinTime{50};

class TcpStream final : public Stream {
 public:
  template <class Open>
  explicit TcpStream(const Open& open) : socket_(open(io_)), descriptor_(socket_.native_handle()) {
    socket_.non_blocking(true);
  }

  std::size_t read_some(std::span<std::byte> room, Deadline deadline) override {
    for (const Deadline sleep = Clock::now() + kSpinTime;;) {
      SystemError error;
      const std::size_t bytes = socket_.read_some(asio::buffer(room.data(), room.size()), error);
      if (!error) return bytes;
      if (error != asio::error::would_block) throw_lost(error);
      if (Clock::now() < std::min(sleep, deadline)) {
        platform::yield_processor();
      } else if (!await_events(descriptor_, POLLIN, deadline)) {
        return 0;
      }
    }
  }

  std::size_t write_some(std::span<const Bytes> parts, Deadline deadline) override {
    std::array<asio::const_buffer, 3> buffers;
    for (std::size_t i = 0; i < std::min(parts.size(), buffers.size()); ++i)
      buffers[i] = {parts[i].data(), parts[i].size()};
    do {
      SystemError error;
      const std::size_t bytes = socket_.write_some(buffers, error);
      if (!error) return bytes;
      if (error != asio::error::would_block) throw_lost(error);
    } while (await_events(descriptor_, POLLOUT, deadline));
    return 0;
  }

  bool await_close(Deadline deadline) override {
    return await_events(descriptor_, POLLRDHUP, deadline);
  }

 private:
  asio::io_context io_{1};
  Tcp::socket socket_;
  int descriptor_;
};

}  // namespace

std::vector<Tcp::endpoint> resolve(const Address& address) {
  asio::io_context io;
  SystemError error;
  const auto found = Tcp::resolver(io).resolve(address.host, std::to_string(address.port),
                                               Tcp::resolver::numeric_service, error);
  if (error)
    fail(ErrorCode::device_unavailable, "cannot find the host '{}': {}", address.host,
         error.message());
  return {found.begin(), found.end()};
}

bool Address::is_loopback() const {
  return std::ranges::all_of(resolve(*this), [](const Tcp::endpoint& endpoint) {
    return endpoint.address().is_loopback();
  });
}

bool run_until(asio::io_context& io, const bool& done, Deadline deadline) {
  io.restart();
  io.poll();
  while (!done && Clock::now() < deadline) {
    io.restart();
    io.run_one_until(std::min(deadline, Clock::now() + std::chrono::hours(1)));
  }
  return done;
}

Tcp::socket connect(asio::io_context& io, const Address& address, Deadline deadline) {
  Tcp::socket socket(io);
  SystemError error;
  bool done = false;
  asio::async_connect(socket, resolve(address),
                      [&](const SystemError& result, const Tcp::endpoint& /*chosen*/) {
                        error = result;
                        done = true;
                      });
  if (!run_until(io, done, deadline)) fail(ErrorCode::device_lost, "it did not answer in time");
  if (error) throw_lost(error);
  tune(socket);
  return socket;
}

void tune(Tcp::socket& socket) {
  constexpr std::pair<int, int> kOptions[] = {
      {TCP_NODELAY, 1}, {TCP_KEEPIDLE, 60}, {TCP_KEEPINTVL, 10}, {TCP_KEEPCNT, 5}};
  constexpr int kOn = 1;
  setsockopt(socket.native_handle(), SOL_SOCKET, SO_KEEPALIVE, &kOn, sizeof kOn);
  for (const auto& [option, value] : kOptions)
    setsockopt(socket.native_handle(), IPPROTO_TCP, option, &value, sizeof value);
  ioctl(socket.native_handle(), FIOCLEX);
}

bool await_events(int descriptor, short events, Deadline deadline) {
  pollfd request{descriptor, events, 0};
  while (true) {
    const Clock::duration left =
        std::clamp<Clock::duration>(deadline - Clock::now(), {}, std::chrono::hours(1));
    const int ready = poll(
        &request, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
    if (ready > 0) return true;
    if (Clock::now() >= deadline) return false;
  }
}

void throw_lost(const SystemError& error) {
  fail(ErrorCode::device_lost, "{}",
       error == asio::error::eof ? "the other end closed the connection" : error.message());
}

std::unique_ptr<Stream> dial_tcp(const Address& address, Deadline deadline) {
  return std::make_unique<TcpStream>(
      [&](asio::io_context& io) { return connect(io, address, deadline); });
}

std::unique_ptr<Stream> adopt_tcp(int descriptor, bool is_v6) {
  return std::make_unique<TcpStream>([&](asio::io_context& io) {
    return Tcp::socket(io, is_v6 ? Tcp::v6() : Tcp::v4(), descriptor);
  });
}

}  // namespace kiln::remote

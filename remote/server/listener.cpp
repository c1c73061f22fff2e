#include "remote/server/listener.hpp"

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/write.hpp>

#include "remote/server/async_reads.hpp"

namespace kiln::remote {
namespace {

// Connections that have no session yet. More stay in the system's queue.
constexpr int kMostWaiting = 256;
constexpr Seconds kPause{0.05};

std::string name_of(const Tcp::endpoint& endpoint) {
  return Address{endpoint.address().to_string(), endpoint.port()}.to_string();
}

}  // namespace

Listener::Listener(Supervisor& supervisor, std::string secret)
    : supervisor_(supervisor), secret_(std::move(secret)), acceptor_(supervisor.io()) {
  const ServerOptions& options = supervisor.options();
  const Address address{options.host, options.port};
  try {
    // Its first form for IPv4, where it has one: that is all that TVM's client tries for a name.
    const std::vector<Tcp::endpoint> endpoints = resolve(address);
    acceptor_ = Tcp::acceptor(supervisor.io(),
                              *std::ranges::min_element(endpoints, {}, [](const auto& each) {
                                return each.address().is_v6();
                              }));
  } catch (const std::exception& error) {
    fail(ErrorCode::io, "cannot listen on {}: {}", address.to_string(), reason_of(error));
  }
  if (!options.tracker.empty())
    tracker_.emplace(supervisor, Address::parse(options.tracker),
                     acceptor_.local_endpoint().port());
}

Task<> Listener::run() {
  supervisor_.log(fmt::format("listening on {}{}", name_of(acceptor_.local_endpoint()),
                              secret_.empty() ? "" : ", with a secret key"));
  if (tracker_) supervisor_.spawn(tracker_->run());
  while (true) {
    while (waiting_ >= kMostWaiting) co_await supervisor_.sleep(kPause);
    SystemError error;
    Tcp::endpoint peer;
    Tcp::socket socket =
        co_await acceptor_.async_accept(peer, asio::redirect_error(asio::use_awaitable, error));
    if (error) {
      co_await supervisor_.sleep(kPause);  // As when descriptors run out.
    } else {
      ++waiting_;
      supervisor_.spawn(admit(std::move(socket), name_of(peer)));
    }
  }
}

Task<> Listener::admit(Tcp::socket socket, std::string peer) {
  try {
    std::optional<Greeting> greeting;
    {
      const SocketTimer timer(socket, supervisor_.options().handshake_limit);
      const std::int32_t magic = co_await read_number(socket);
      if (magic != kMagic) fail(ErrorCode::invalid_argument, "it is no RPC client");
      greeting = Greeting::parse(co_await read_text(socket, kMostGreetingBytes));
      if (!greeting || !(tracker_ ? tracker_->claim(greeting->key)
                                  : secret_.empty() || is_same_key(greeting->key, secret_))) {
        co_await asio::async_write(socket, asio::buffer(&kNoMatch, sizeof kNoMatch),
                                   asio::use_awaitable);
        fail(ErrorCode::invalid_argument, "{}",
             greeting && greeting->key.empty() ? "it sent no key" : "its key is wrong");
      }
    }
    while (supervisor_.free_places() == 0) co_await supervisor_.next_change();
    tune(socket);
    const bool is_v6 = socket.local_endpoint().address().is_v6();
    const int descriptor = socket.native_handle();
    supervisor_.start(peer, descriptor,
                      [&](Worker& worker) { worker.serve_accepted(descriptor, is_v6, *greeting); });
    // The worker shares the socket, so closing it alone would leave it among those that Asio polls.
    close(socket.release());
  } catch (const std::exception& error) {
    supervisor_.log(fmt::format("{} refused: {}", peer, reason_of(error)));
  }
  --waiting_;
}

}  // namespace kiln::remote

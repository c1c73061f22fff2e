#include "remote/server/tracker_link.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <random>

#include "platform/fail.hpp"
#include "remote/protocol/tracker.hpp"
#include "remote/server/async_reads.hpp"

namespace kiln::remote {
namespace {

constexpr Seconds kPollTime{1};
// From the tracker's handing out of an offer to the arrival of its client.
constexpr Seconds kClaimTime{5};

}  // namespace

bool TrackerLink::claim(std::string_view key) {
  return std::erase_if(offers_, [&](const auto& offer) { return is_same_key(key, offer.first); }) !=
         0;
}

Task<std::string> TrackerLink::ask(Tcp::socket& socket, std::vector<std::byte> message) {
  const SocketTimer timer(socket, supervisor_.options().handshake_limit);
  co_await asio::async_write(socket, asio::buffer(message), asio::use_awaitable);
  co_return co_await read_text(socket, tracker::kMostMessageBytes);
}

Task<> TrackerLink::run() {
  const ServerOptions& options = supervisor_.options();
  std::string last_trouble;
  while (true) {
    try {
      Tcp::socket socket(supervisor_.io());
      {
        const SocketTimer timer(socket, options.handshake_limit);
        const std::vector<Tcp::endpoint> endpoints = resolve(tracker_);
        co_await asio::async_connect(socket, endpoints, asio::use_awaitable);
        tune(socket);
        co_await asio::async_write(socket, asio::buffer(&tracker::kMagic, sizeof tracker::kMagic),
                                   asio::use_awaitable);
        const std::int32_t magic = co_await read_number(socket);
        if (magic != tracker::kMagic) fail(ErrorCode::device_lost, "it is no tracker");
      }
      tracker::read_success(
          co_await ask(socket, tracker::introduction(options.key, options.advertised_host, port_)));
      supervisor_.log(
          fmt::format("offering '{}' at the tracker {}", options.key, tracker_.to_string()));
      last_trouble.clear();
      co_await keep_offers(socket);
    } catch (const std::exception& error) {
      if (std::exchange(last_trouble, reason_of(error)) != reason_of(error)) {
        supervisor_.log(fmt::format("cannot reach the tracker {}, and will keep trying: {}",
                                    tracker_.to_string(), last_trouble));
      }
    }
    offers_.clear();
    co_await supervisor_.sleep(kPollTime);
  }
}

Task<> TrackerLink::keep_offers(Tcp::socket& socket) {
  const ServerOptions& options = supervisor_.options();
  std::random_device random;
  while (true) {
    const std::vector<std::string> unclaimed =
        tracker::read_unclaimed(co_await ask(socket, tracker::unclaimed_query()));
    for (auto& [key, lapse] : offers_) {
      if (std::ranges::count(unclaimed, key) == 0) lapse = std::min(lapse, after(kClaimTime));
    }
    std::erase_if(offers_, [](const auto& offer) { return offer.second < Clock::now(); });
    while (std::ssize(offers_) < supervisor_.free_places()) {
      const std::string key = fmt::format("{}:{:08x}{:08x}", options.key, random(), random());
      offers_.emplace(key, Deadline::max());
      tracker::read_success(
          co_await ask(socket, tracker::offer(options.key, options.advertised_host, port_, key)));
    }
    co_await supervisor_.next_change(after(kPollTime));
  }
}

}  // namespace kiln::remote

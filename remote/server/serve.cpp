#include <boost/asio/signal_set.hpp>
#include <csignal>

#include "platform/fail.hpp"
#include "remote/server/listener.hpp"

namespace kiln {
namespace remote {
namespace {

constexpr Seconds kRedialTime{1};
constexpr int kLastPort = 65535;
// Leaves room for what the tracker's keys add.
constexpr std::size_t kMostNameBytes = 200;

void refuse_unless(bool holds, std::string_view reason) {
  if (!holds) fail(ErrorCode::invalid_argument, "{}", reason);
}

// Returns the secret key, which is empty if clients need none.
std::string check(const ServerOptions& options) {
  refuse_unless(options.port >= 0 && options.port <= kLastPort, "a port is 0 to 65535");
  refuse_unless(options.max_sessions >= 1, "a server needs room for a session or more");
  refuse_unless(options.time_limit.count() >= 0 && options.handshake_limit.count() > 0,
                "a time limit cannot be negative, nor that of a handshake 0");
  const bool has_proxy = !options.proxy.empty();
  const bool has_tracker = !options.tracker.empty();
  refuse_unless(!has_proxy || !has_tracker,
                "a server takes a proxy or a tracker; a proxy can report to a tracker itself");
  const bool listens_locally = has_proxy || Address{options.host, options.port}.is_loopback();
  if (!has_proxy && !has_tracker) {
    refuse_unless(
        options.key.empty(),
        "--key is a name at a proxy or tracker; give a secret key with --key-file or KILN_RPC_KEY");
    std::string secret = read_secret_key(options.key_file);
    if (secret.empty() && !listens_locally) {
      fail(ErrorCode::invalid_argument,
           "clients run code on this machine, so listening on {} needs a secret key: give "
           "--key-file, or set KILN_RPC_KEY",
           options.host);
    }
    return secret;
  }
  check_key(options.key);
  refuse_unless(!options.key.empty() && options.key.size() <= kMostNameBytes,
                "a proxy or tracker needs a --key of 1 to 200 characters, as this server's name");
  refuse_unless(options.key_file.empty(),
                "a proxy or tracker shows keys to anyone, so it cannot take a secret --key-file");
  const Address other =
      has_proxy ? Proxy::parse(options.proxy).address : Address::parse(options.tracker);
  refuse_unless(options.trusted_network || (listens_locally && other.is_loopback()),
                "at a proxy or tracker a key is only a name, so anyone who reaches it can run code "
                "on this machine; off loopback, that needs --trusted-network");
  return "";
}

// As under nohup.
bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

// One worker at a time waits at the proxy, and the next dials as soon as it is paired.
Task<> dial(Supervisor& supervisor, Proxy proxy) {
  const std::string name = "proxy " + proxy.address.to_string();
  supervisor.log(fmt::format("offering '{}' at the {}", supervisor.options().key, name));
  std::string last_trouble;
  while (true) {
    while (supervisor.free_places() == 0) co_await supervisor.next_change();
    const auto session =
        supervisor.start(name, -1, [&](Worker& worker) { worker.serve_through(proxy); });
    while (!session->is_paired && !session->has_ended) co_await supervisor.next_change();
    if (session->is_paired) {
      last_trouble.clear();
      continue;
    }
    if (std::exchange(last_trouble, session->end) != session->end)
      supervisor.log(fmt::format("no client came through the {}, which is dialled again: {}", name,
                                 session->end));
    co_await supervisor.sleep(kRedialTime);
  }
}

}  // namespace
}  // namespace remote

void serve(const ServerOptions& options) {
  std::string secret = remote::check(options);
  remote::Supervisor supervisor(options);
  // Before the first line is logged, since whoever reads it may stop the server at once.
  remote::asio::signal_set signals(supervisor.io(), SIGTERM, SIGINT);
  if (!remote::is_ignored(SIGHUP)) signals.add(SIGHUP);
  signals.async_wait(
      [&](const remote::SystemError& /*error*/, int /*signal*/) { supervisor.io().stop(); });
  if (!options.key.empty() && !remote::read_secret_key("").empty())
    supervisor.log(
        "the environment's secret key is not used: at a proxy or tracker, clients need only the "
        "name");
  std::optional<remote::Listener> listener;
  supervisor.spawn(options.proxy.empty()
                       ? listener.emplace(supervisor, std::move(secret)).run()
                       : remote::dial(supervisor, remote::Proxy::parse(options.proxy)));
  supervisor.io().run();
  supervisor.log("stopping");
}

}  // namespace kiln

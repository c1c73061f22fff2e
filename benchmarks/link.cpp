#include "benchmarks/link.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <kiln/kiln.hpp>
#include <numeric>
#include <thread>

#include "benchmarks/duels.hpp"
#include "benchmarks/status.hpp"

namespace kiln::bench {
namespace {

// Both ends of a TCP connection.
class BareSocket {
 public:
  BareSocket() {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    auto* name = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, name, size) == 0 && listen(listener, 1) == 0 &&
        getsockname(listener, name, &size) == 0 && connect(sender_, name, size) == 0) {
      receiver_ = accept(listener, nullptr, nullptr);
    }
    close(listener);
    if (receiver_ < 0) throw Failure(Status::failed, "cannot connect on loopback");
  }
  ~BareSocket() {
    close(sender_);
    close(receiver_);
  }
  BareSocket(const BareSocket&) = delete;
  BareSocket& operator=(const BareSocket&) = delete;

  void copy(std::span<std::byte> to, Bytes from) const {
    const std::jthread sending([&] { send(sender_, from.data(), from.size(), MSG_NOSIGNAL); });
    require(recv(receiver_, to.data(), to.size(), MSG_WAITALL) == std::ssize(to), "a bare socket");
  }

 private:
  int sender_ = socket(AF_INET, SOCK_STREAM, 0);
  int receiver_ = -1;
};

}  // namespace

void measure_link(const Options& options, std::ostream& out) {
  const Executor executor(options.device);
  if (!executor.info().id.starts_with("rpc:"))
    throw Failure(Status::usage, "--link is for a remote device, not {}", executor.info().id);
  const int runs = options.quick ? 3 : 11;
  const std::size_t bytes = options.quick ? 1U << 20U : 256U << 20U;
  std::vector<int> sent(bytes / sizeof(int));
  std::iota(sent.begin(), sent.end(), 0);
  std::vector<int> received(sent.size());
  std::vector<std::byte> bare(bytes);
  const BareSocket socket;
  const auto bare_copy = [&] { socket.copy(bare, std::as_bytes(std::span(sent))); };
  const Tensor tensor = executor.empty<int>({sent.size()});
  const auto [up, bare_up] = time_both(
      runs,
      [&] {
        tensor.copy_from(sent);
        executor.wait();
      },
      bare_copy);
  const auto [down, bare_down] = time_both(runs, [&] { tensor.copy_to(received); }, bare_copy);
  require(received == sent, "a copy");

  constexpr int kLaunches = 1000;
  const Kernel bump =
      open_module(executor, KernelFile::arrays, options.settings.front()).kernel("bump");
  const Tensor y = executor.zeros<float>({1024});
  const auto [launches, trips] = time_both(
      runs,
      [&] {
        for (int launch = 0; launch < kLaunches; ++launch) bump.launch(y.shape(), y);
        executor.wait();
      },
      [&] {
        for (int trip = 0; trip < kLaunches; ++trip) executor.wait();
      });
  require(
      y.to_vector<float>() == std::vector<float>(1024, static_cast<float>(kLaunches * (runs + 1))),
      "a launch");

  print_duels(std::array<Duel, 3>{{{"upload", "a bare socket", up, bare_up, 2},
                                   {"download", "a bare socket", down, bare_down, 2},
                                   {"launch", "a round trip", launches / kLaunches,
                                    trips / kLaunches, 0.1}}},
              options.json, out);
}

}  // namespace kiln::bench

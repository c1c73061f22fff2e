#include "remote/client/channel.hpp"

#include <thread>

#include "platform/fork.hpp"
#include "remote/protocol/tracker.hpp"

namespace kiln::remote {
namespace {

constexpr Seconds kLateness{5};

// Whether there is time for another try, after a pause.
bool pause(Deadline deadline) {
  constexpr Seconds kPause{0.05};
  std::this_thread::sleep_until(std::min(deadline, after(kPause)));
  return Clock::now() < deadline;
}

// A tracker that has answered once may be restarted during the wait.
tracker::Match request_server(const Url& url, Deadline deadline) {
  for (bool has_answered = false;;) {
    try {
      const std::unique_ptr<Stream> stream = dial_tcp(url.address, deadline);
      stream->write({std::as_bytes(std::span(&tracker::kMagic, 1))}, deadline);
      if (stream->read<std::int32_t>(deadline) != tracker::kMagic)
        fail(ErrorCode::device_lost, "it is no tracker");
      has_answered = true;
      stream->write({tracker::request(url.key, url.priority.value_or(1))}, deadline);
      return tracker::read_match(stream->read_text(tracker::kMostMessageBytes, deadline));
    } catch (const Error& error) {
      if (!has_answered || error.code() != ErrorCode::device_lost || !pause(deadline)) throw;
    }
  }
}

std::unique_ptr<Stream> greet(const Address& address, std::string_view key, const Url& url,
                              Deadline deadline) {
  std::unique_ptr<Stream> stream = dial_tcp(address, deadline);
  exchange_greetings(*stream, encode_greeting("client", key, url.timeout), deadline);
  return stream;
}

std::unique_ptr<Stream> greet_through_proxy(const Url& url, Deadline deadline) {
  while (true) {
    try {
      return greet(url.address, url.key, url, deadline);
    } catch (const Error& error) {
      if (error.code() != kKeyInUseError || !pause(deadline)) throw;
    }
  }
}

std::unique_ptr<Stream> open(const Url& url, Deadline deadline) {
  if (url.route == Url::Route::direct)
    return greet(url.address, read_secret_key(url.key_file), url, deadline);
  if (!url.trusted_network && !url.address.is_loopback()) {
    fail(ErrorCode::invalid_argument,
         "at a proxy or tracker anyone can pose as the server; off loopback, add &trusted-network "
         "to the URL");
  }
  if (url.route == Url::Route::proxy) return greet_through_proxy(url, deadline);
  // An offer can outlive its server.
  for (int tries_left = 4;; --tries_left) {
    const tracker::Match match = request_server(url, deadline);
    try {
      return greet({match.host, match.port}, match.key, url, deadline);
    } catch (const Error& error) {
      if (tries_left == 0 || Clock::now() >= deadline)
        fail(error.code(), "its server {}:{}: {}", match.host, match.port, error.what());
    }
  }
}

}  // namespace

Channel::Channel(const Url& url)
    : name_(url.text),
      timeout_(url.timeout),
      end_(after(url.connect_timeout)),
      generation_(platform::fork_generation()) {
  const Deadline deadline = end_;
  try {
    stream_ = open(url, deadline);
    ask({.opcode = Opcode::init, .version = kProtocolVersion});
  } catch (const Error& error) {
    const bool is_late = Clock::now() >= deadline;
    fail(error.code() == ErrorCode::invalid_argument ? error.code() : ErrorCode::device_unavailable,
         "cannot connect to '{}': {}", name_,
         is_late    ? fmt::format(
                          "no server was free, or none answered, within the connect-timeout of {} s",
                          url.connect_timeout.count())
         : is_lost_ ? loss_
                    : error.what());
  }
  end_ = timeout_ ? after(*timeout_ + kLateness) : Deadline::max();
}

Channel::~Channel() {
  if (is_lost_ || generation_ != platform::fork_generation()) return;
  try {
    encode({.opcode = Opcode::shutdown}, frame_);
    stream_->write({frame_.head.bytes}, Clock::now());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): closing says the same.
  }
}

void Channel::lose(std::string_view reason) {
  const std::scoped_lock lock(loss_mutex_);
  if (!is_lost_) loss_ = reason;
  is_lost_ = true;
  fail(ErrorCode::device_lost, "'{}' is lost: {}", name_, loss_);
}

void Channel::check_alive() {
  if (generation_ != platform::fork_generation())
    fail(ErrorCode::device_lost, "'{}' was opened before this process was forked; open it again",
         name_);
  if (is_lost_) lose("");
}

void Channel::send(const Message& request, Bytes more, const std::function<void()>& stalled) {
  check_alive();
  encode(request, frame_, more.size());
  const std::uint64_t bytes =
      frame_.head.bytes.size() + frame_.tail.size() + more.size() - sizeof(std::uint64_t);
  if (bytes > kMostFrameBytes || std::ssize(request.items) > kMostItems) {
    fail(ErrorCode::invalid_argument,
         "a request has {} bytes and {} arguments, and the limits are {} and {}", bytes,
         request.items.size(), kMostFrameBytes, kMostItems);
  }
  try {
    stream_->write({frame_.head.bytes, frame_.tail, more}, end_, stalled);
  } catch (const Error& error) {
    // The server may have said why.
    stalled ? stalled() : static_cast<void>(receive(Clock::now()));
    lose(error.what());
  }
}

const Message* Channel::receive(Deadline deadline) {
  check_alive();
  std::string reason;
  std::optional<Bytes> frame;
  try {
    while (!(frame = input_.next())) {
      const std::size_t bytes = stream_->read_some(input_.room(), std::min(deadline, end_));
      input_.add(bytes);
      if (bytes == 0 && Clock::now() < end_) return nullptr;
      if (bytes == 0)
        lose(fmt::format("the server did not answer within the timeout of {} s",
                         timeout_.value_or(Seconds{}).count()));
    }
    decode(*frame, reply_);
    if (reply_.opcode != Opcode::exception) return &reply_;
    const std::string_view text = item_at<std::string_view>(reply_.items, 0);
    if (!text.starts_with(kTimeoutPrefix)) return &reply_;
    reason = error_from(text).what();
  } catch (const Error& error) {
    reason = error.code() == ErrorCode::device_lost
                 ? fmt::format("{}; if the server's session crashed, its log says so", error.what())
                 : fmt::format("a reply is malformed: {}", error.what());
    if (frame && is_of_older_dialect(*frame))
      reason = "the server speaks the protocol of TVM 0.20 or earlier";
  }
  lose(reason);
}

const Message& Channel::ask(const Message& request) {
  send(request);
  const Message& reply = *receive(Deadline::max());
  if (reply.opcode == Opcode::exception)
    throw error_from(item_at<std::string_view>(reply.items, 0));
  if (reply.opcode != (request.opcode == Opcode::copy_from ? Opcode::copied : Opcode::result))
    lose("a reply is of the wrong kind");
  return reply;
}

}  // namespace kiln::remote

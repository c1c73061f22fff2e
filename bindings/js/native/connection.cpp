#include "bindings/js/native/connection.hpp"

#include <kiln/log.hpp>

#include "platform/files.hpp"
#include "remote/protocol/handshake.hpp"
#include "remote/session/server_session.hpp"

namespace kiln::js {
namespace {

class Connection {
 public:
  Connection(Function send, Function paired) : send_(std::move(send)), paired_(std::move(paired)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { platform::remove_tree(folder_); }

  bool receive(Bytes bytes) {
    for (; !session_ && !bytes.empty(); bytes = bytes.subspan(1)) {
      answer_.put(bytes.front());
      if (!read_answer()) return false;
    }
    while (!bytes.empty() && !session_->has_ended()) {
      const std::span<std::byte> room = session_->input().room();
      const std::size_t count = std::min(room.size(), bytes.size());
      std::copy_n(bytes.begin(), count, room.begin());
      session_->input().add(count);
      bytes = bytes.subspan(count);
      while (const remote::Frame* reply = session_->next_reply()) send(*reply);
    }
    if (session_ && !session_->refusal().empty()) {
      log_message(LogLevel::warning, "refused a client: " + session_->refusal());
    }
    return !session_ || !session_->has_ended();
  }

  void expire(double seconds) const {
    remote::Frame frame;
    remote::encode_exception(remote::timeout_text(seconds), frame);
    send(frame);
  }

 private:
  // Starts the session once the whole answer is here. False if the proxy gave up on a client.
  bool read_answer() {
    platform::ByteReader reader(answer_.bytes);
    if (reader.rest().size() < sizeof(std::int32_t)) return true;
    const auto answer = reader.take<std::int32_t>();
    if (answer == remote::kNoMatch) return false;
    remote::check_answer(answer);
    if (reader.rest().size() < sizeof(std::int32_t)) return true;
    const auto size = reader.take<std::int32_t>();
    if (size < 0 || size > remote::kMostGreetingBytes) {
      fail(ErrorCode::device_lost, "it sent a greeting of {} bytes", size);
    }
    if (std::ssize(reader.rest()) < size) return true;
    session_.emplace(folder_);
    const remote::Greeting greeting =
        remote::Greeting::parse(platform::as_text(reader.rest())).value_or(remote::Greeting{});
    paired_(greeting.time_limit.value_or(remote::Seconds{0}).count());
    return true;
  }

  void send(const remote::Frame& frame) const { send_(Bytes(frame.head.bytes), frame.tail); }

  Function send_;
  Function paired_;
  platform::ByteWriter answer_;
  std::string folder_ = platform::make_temporary_directory("session-");
  std::optional<remote::ServerSession> session_;
};

}  // namespace

Module connect(std::string_view key, Function send, Function paired) {
  remote::check_key(key);
  send(Bytes(remote::encode_greeting("server", key)));
  const auto connection = std::make_shared<Connection>(std::move(send), std::move(paired));
  return Module::from_functions(
      "connection", {{"receive", [connection](Bytes bytes) { return connection->receive(bytes); }},
                     {"expire", [connection](double seconds) { connection->expire(seconds); }}});
}

}  // namespace kiln::js

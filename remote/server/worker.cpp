#include "remote/server/worker.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "platform/environment.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"
#include "remote/session/server_session.hpp"

namespace kiln::remote {
namespace {

// For the last requests of a client that has closed its end, and for a last word to one.
constexpr Seconds kGrace{1};
constexpr Seconds kWatchTime{0.25};
constexpr Seconds kLull{0.01};
constexpr std::size_t kMostNewsBytes = 400;

}  // namespace

Proxy Proxy::parse(std::string_view text) {
  constexpr std::string_view kScheme = "ws://";
  if (!text.starts_with(kScheme)) return {Address::parse(text)};
  text.remove_prefix(kScheme.size());
  const std::size_t slash = text.find('/');
  return {Address::parse(text.substr(0, slash)),
          slash == std::string_view::npos ? "/ws" : std::string(text.substr(slash))};
}

// A client chooses some of the text, so it may not forge a line of the log.
void Worker::tell(char kind, std::string_view text) const {
  std::string line = kind + std::string(text.substr(0, kMostNewsBytes));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  platform::write_to_pipe(news_, line + "\n");
}

void Worker::tell_end(std::string_view text) {
  if (!has_told_end_.exchange(true)) tell(kEndNews, text);
}

void Worker::serve_accepted(int descriptor, bool is_v6, const Greeting& greeting) {
  try {
    const std::unique_ptr<Stream> stream = adopt_tcp(descriptor, is_v6);
    stream->write({encode_greeting("server", "kiln")}, after(options_.handshake_limit));
    serve(*stream, greeting);
  } catch (const std::exception& error) {
    tell_end(error.what());
  }
}

void Worker::serve_through(const Proxy& proxy) {
  try {
    const Deadline deadline = after(options_.handshake_limit);
    const std::unique_ptr<Stream> stream =
        proxy.websocket_path ? dial_websocket(proxy.address, *proxy.websocket_path, deadline)
                             : dial_tcp(proxy.address, deadline);
    const std::string text =
        exchange_greetings(*stream, encode_greeting("server", options_.key), Deadline::max());
    serve(*stream, Greeting::parse(text).value_or(Greeting{}));
  } catch (const std::exception& error) {
    tell_end(error.what());
  }
}

void Worker::serve(Stream& stream, const Greeting& greeting) {
  const Seconds own_limit = options_.time_limit.count() > 0 ? options_.time_limit : kLongestTime;
  const Seconds limit = std::min(own_limit, greeting.time_limit.value_or(kLongestTime));
  const Deadline deadline = after(limit);
  const Deadline first_frame = after(options_.handshake_limit);
  tell(kPairedNews, fmt::format("{}", limit < kLongestTime ? limit.count() : 0));
  // Otherwise "auto" could lead back to this server.
  if (platform::environment("KILN_DEVICE").starts_with("rpc:")) unsetenv("KILN_DEVICE");

  const platform::Thread watchdog("kiln-watchdog", [&] { watch(stream, deadline, limit); });
  {
    ServerSession session(folder_);
    std::string end;
    try {
      while (!session.has_ended()) {
        const Frame* reply = session.next_reply();
        ++turns_;
        const std::scoped_lock lock(stream_mutex_);
        if (Clock::now() >= deadline) break;
        if (reply != nullptr) {
          is_within_reply_ = true;
          stream.write({reply->head.bytes, reply->tail}, deadline);
          is_within_reply_ = false;
        } else if (!session.has_ended()) {
          const std::size_t bytes = read_ahead_.read_some(
              stream, session.input().room(),
              session.has_begun() ? deadline : std::min(deadline, first_frame));
          session.input().add(bytes);
          if (bytes == 0 && Clock::now() < deadline)
            fail(ErrorCode::device_lost, "no whole frame came within {} s",
                 options_.handshake_limit.count());
        }
      }
      end = session.refusal().empty() ? "closed" : "refused: " + session.refusal();
    } catch (const std::exception& error) {
      const bool is_clean = session.input().is_between_frames() && !is_within_reply_ &&
                            stream.await_close(Clock::now());
      end = is_clean ? "closed" : fmt::format("lost: {}", error.what());
    }
    while (Clock::now() >= deadline)
      std::this_thread::sleep_for(kGrace);  // The watchdog has a last word.
    tell_end(fmt::format("{}; {} requests", end, session.requests()));
  }
  platform::end_child();
}

// The end of a connection arrives only after its bytes, so it takes those during a long request.
bool Worker::await_departure(Stream& stream, Deadline deadline) {
  for (std::uint64_t turn = turns_; Clock::now() < deadline; turn = turns_) {
    if (stream.await_close(std::min(deadline, after(kWatchTime)))) return true;
    const std::unique_lock lock(stream_mutex_, std::try_to_lock);
    try {
      while (lock && turns_ == turn && Clock::now() < deadline) {
        if (!read_ahead_.fill(stream, after(kLull))) break;
      }
    } catch (const Error&) {
      return true;
    }
  }
  return false;
}

// It ends the process whatever the session is doing.
void Worker::watch(Stream& stream, Deadline deadline, Seconds limit) {
  if (await_departure(stream, deadline)) {
    std::this_thread::sleep_for(kGrace);
    tell_end("lost: the client left during a request");
    platform::end_child();
  }
  const std::string last_word = timeout_text(limit.count());
  tell_end(last_word.substr(kTimeoutPrefix.size()));
  stream_mutex_.lock();
  try {
    Frame frame;
    encode_exception(last_word, frame);
    if (!is_within_reply_) stream.write({frame.head.bytes}, after(kGrace));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the client is gone too.
  }
  platform::end_child();
}

}  // namespace kiln::remote

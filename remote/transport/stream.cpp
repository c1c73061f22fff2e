#include "remote/transport/stream.hpp"

#include <charconv>
#include <cstdlib>

#include "platform/environment.hpp"
#include "platform/fail.hpp"
#include "platform/files.hpp"
#include "platform/numbers.hpp"

namespace kiln::remote {

Address Address::parse(std::string_view text) {
  constexpr int kLastPort = 65535;
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  const int port = platform::parse_number<int>(text.substr(colon + 1)).value_or(0);
  if (colon == std::string_view::npos || port < 1 || port > kLastPort || host.empty() ||
      (!is_bracketed && host.find(':') != std::string_view::npos)) {
    fail(ErrorCode::invalid_argument, "'{}' is not HOST:PORT, with a port from 1 to {}", text,
         kLastPort);
  }
  return {std::string(host), port};
}

std::string Address::to_string() const {
  return host.find(':') != std::string::npos ? fmt::format("[{}]:{}", host, port)
                                             : fmt::format("{}:{}", host, port);
}

void Stream::read(std::span<std::byte> room, Deadline deadline) {
  while (!room.empty()) {
    const std::size_t bytes = read_some(room, deadline);
    if (bytes == 0) fail(ErrorCode::device_lost, "it did not answer in time");
    room = room.subspan(bytes);
  }
}

void Stream::write(std::array<Bytes, 3> parts, Deadline deadline,
                   const std::function<void()>& stalled) {
  constexpr std::chrono::milliseconds kPatience{1};
  for (std::span<Bytes> left = parts;;) {
    while (!left.empty() && left.front().empty()) left = left.subspan(1);
    if (left.empty()) return;
    std::size_t bytes =
        write_some(left, stalled ? std::min(deadline, Clock::now() + kPatience) : deadline);
    if (bytes == 0 && Clock::now() >= deadline)
      fail(ErrorCode::device_lost, "it did not take what was sent in time");
    if (bytes == 0 && stalled) stalled();
    for (Bytes& part : left) {
      const std::size_t sent = std::min(bytes, part.size());
      part = part.subspan(sent);
      bytes -= sent;
    }
  }
}

std::string Stream::read_text(std::int32_t most_bytes, Deadline deadline) {
  const auto size = read<std::int32_t>(deadline);
  if (size < 0 || size > most_bytes)
    fail(ErrorCode::device_lost, "it sent a text of {} bytes, and the limit is {}", size,
         most_bytes);
  std::string text(size, '\0');
  read(std::as_writable_bytes(std::span(text)), deadline);
  return text;
}

std::string exchange_greetings(Stream& stream, Bytes greeting, Deadline deadline) {
  stream.write({greeting}, deadline);
  check_answer(stream.read<std::int32_t>(deadline));
  return stream.read_text(kMostGreetingBytes, deadline);
}

std::string read_secret_key(const std::string& file) {
  const std::string path = file.empty() ? platform::environment("KILN_RPC_KEY_FILE") : file;
  std::string key = path.empty() ? platform::environment("KILN_RPC_KEY")
                                 : platform::read_text_file(path, kMostGreetingBytes);
  key.erase(key.find_last_not_of(" \r\n") + 1);
  if (key.empty() && !path.empty())
    fail(ErrorCode::invalid_argument, "the key file '{}' is empty", path);
  check_key(key);
  return key;
}

}  // namespace kiln::remote

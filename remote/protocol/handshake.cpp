#include "remote/protocol/handshake.hpp"

#include <algorithm>
#include <array>

#include "platform/bytes.hpp"
#include "platform/numbers.hpp"

namespace kiln::remote {

std::vector<std::byte> encode_greeting(std::string_view role, std::string_view key,
                                       std::optional<Seconds> time_limit) {
  std::string text = fmt::format("{}:{}", role, key);
  if (time_limit) text += fmt::format(" -timeout={}", time_limit->count());
  platform::ByteWriter writer;
  writer.put(kMagic, static_cast<std::int32_t>(text.size()));
  writer.append(platform::as_bytes(text));
  return std::move(writer.bytes);
}

void check_answer(std::int32_t answer) {
  if (answer == kKeyInUse) fail(kKeyInUseError, "another is already waiting there with this key");
  if (answer == kNoMatch) {
    fail(ErrorCode::device_lost,
         "it has no match for the key; a server's secret key is read from the URL's key-file, or "
         "else from KILN_RPC_KEY_FILE or KILN_RPC_KEY");
  }
  if (answer != kMagic) fail(ErrorCode::device_lost, "it is no RPC server or proxy");
}

std::optional<Greeting> Greeting::parse(std::string_view text) {
  constexpr std::string_view kRole = "client:";
  constexpr std::string_view kOption = " -timeout=";
  if (!text.starts_with(kRole)) return std::nullopt;
  text.remove_prefix(kRole.size());
  Greeting greeting{std::string(text.substr(0, text.find(' ')))};
  if (const std::size_t option = text.find(kOption); option != std::string_view::npos) {
    double seconds = 0;
    platform::from_chars(text.data() + option + kOption.size(), text.data() + text.size(), seconds);
    if (seconds > 0 && seconds < kLongestTime.count()) greeting.time_limit = Seconds(seconds);
  }
  return greeting;
}

void check_key(std::string_view key) {
  if (key.size() > kMostKeyBytes ||
      std::ranges::any_of(key, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    fail(ErrorCode::invalid_argument, "a key is up to {} printable ASCII characters, with no blank",
         kMostKeyBytes);
  }
}

bool is_same_key(std::string_view given, std::string_view secret) {
  std::array<std::array<char, kMostKeyBytes>, 2> padded{};
  given.copy(padded[0].data(), kMostKeyBytes);
  secret.copy(padded[1].data(), kMostKeyBytes);
  volatile std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < kMostKeyBytes; ++i)
    difference = difference | static_cast<unsigned char>(padded[0][i] ^ padded[1][i]);
  return difference == 0;
}

}  // namespace kiln::remote

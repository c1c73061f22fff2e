// What two peers say before their first frame: a magic number, and a key.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <kiln/error.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::remote {

inline constexpr std::int32_t kMagic = 0xFF271;
// Each of these is a whole answer, and a refusal.
inline constexpr std::int32_t kKeyInUse = 0xFF272;
inline constexpr std::int32_t kNoMatch = 0xFF273;

inline constexpr std::size_t kMostKeyBytes = 256;
inline constexpr std::int32_t kMostGreetingBytes = 1024;

using Seconds = std::chrono::duration<double>;
/// Longer times mean none, and could overflow a clock.
inline constexpr Seconds kLongestTime{1e8};

/// `role` is "client" or "server". A client can ask for a limit on its session.
std::vector<std::byte> encode_greeting(std::string_view role, std::string_view key,
                                       std::optional<Seconds> time_limit = {});

/// The code of the one refusal that passes: a proxy holds a single waiting client for each key.
inline constexpr ErrorCode kKeyInUseError = ErrorCode::invalid_state;

/// Throws unless the other side's first number accepts a greeting. Its own text follows.
void check_answer(std::int32_t answer);

struct Greeting {
  /// Reads the text of a client's. Nothing if it is no client's.
  static std::optional<Greeting> parse(std::string_view text);

  std::string key;
  std::optional<Seconds> time_limit;
};

/// Throws unless a greeting can carry it. The message never holds the key.
void check_key(std::string_view key);

/// The time that it takes says nothing of `secret`, not even its length.
bool is_same_key(std::string_view given, std::string_view secret);

}  // namespace kiln::remote

// The messages of TVM's tracker, each of which is a 32-bit size and JSON.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::remote::tracker {

inline constexpr std::int32_t kMagic = 0x2F271;
inline constexpr std::int32_t kMostMessageBytes = 1 << 20;

// An empty `host` lets the tracker take the address that it sees.

std::vector<std::byte> introduction(const std::string& key, const std::string& host, int port);
/// Good for one session.
std::vector<std::byte> offer(const std::string& key, const std::string& host, int port,
                             const std::string& match_key);
std::vector<std::byte> unclaimed_query();
std::vector<std::byte> request(const std::string& key, int priority);

// These read the answers, and throw device_lost for any other.

void read_success(std::string_view text);
std::vector<std::string> read_unclaimed(std::string_view text);

struct Match {
  std::string host;
  int port = 0;
  std::string key;
};
Match read_match(std::string_view text);

}  // namespace kiln::remote::tracker

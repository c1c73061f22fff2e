#include "remote/protocol/tracker.hpp"

#include <nlohmann/json.hpp>

#include "platform/bytes.hpp"

namespace kiln::remote::tracker {
namespace {

using Json = nlohmann::json;

constexpr int kOffer = 3;
constexpr int kRequest = 4;
constexpr int kIntroduce = 5;
constexpr int kUnclaimed = 7;

std::vector<std::byte> encode(const Json& message) {
  const std::string text = message.dump();
  platform::ByteWriter writer;
  writer.put(static_cast<std::int32_t>(text.size()));
  writer.append(platform::as_bytes(text));
  return std::move(writer.bytes);
}

Json or_null(const std::string& host) { return host.empty() ? Json() : Json(host); }

[[noreturn]] void refuse(std::string_view text) {
  constexpr std::size_t kShown = 80;
  fail(ErrorCode::device_lost, "the tracker answered '{}'", text.substr(0, kShown));
}

template <class Read>
auto parse(std::string_view text, const Read& read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception&) {
    refuse(text);
  }
}

}  // namespace

std::vector<std::byte> introduction(const std::string& key, const std::string& host, int port) {
  return encode(Json::array(
      {kIntroduce, {{"key", "server:" + key}, {"addr", Json::array({or_null(host), port})}}}));
}

std::vector<std::byte> offer(const std::string& key, const std::string& host, int port,
                             const std::string& match_key) {
  return encode(Json::array({kOffer, key, Json::array({port, match_key}), or_null(host)}));
}

std::vector<std::byte> unclaimed_query() { return encode(Json::array({kUnclaimed})); }

std::vector<std::byte> request(const std::string& key, int priority) {
  return encode(Json::array({kRequest, key, "", priority}));
}

void read_success(std::string_view text) {
  if (text != "0") refuse(text);
}

std::vector<std::string> read_unclaimed(std::string_view text) {
  return parse(text, [](const Json& json) { return json.get<std::vector<std::string>>(); });
}

Match read_match(std::string_view text) {
  return parse(text, [&](const Json& json) {
    if (json.at(0) != 0) refuse(text);
    const Json& match = json.at(1);
    return Match{match.at(0), match.at(1), match.at(2)};
  });
}

}  // namespace kiln::remote::tracker

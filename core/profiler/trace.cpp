// A profile in Chrome's trace event format.
#include <algorithm>
#include <kiln/profile.hpp>
#include <nlohmann/json.hpp>
#include <span>

#include "platform/files.hpp"

namespace kiln {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kQueueTrack = 1;

const char* category(ProfileEventKind kind) {
  if (kind == ProfileEventKind::launch) return "launch";
  return kind == ProfileEventKind::copy ? "copy" : "compile";
}

// A file's name need not be UTF-8, and JSON must be.
std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json name_record(const char* what, std::size_t track, const std::string& name) {
  return {{"ph", "M"}, {"name", what}, {"pid", 1}, {"tid", track}, {"args", {{"name", name}}}};
}

Json slice_record(const ProfileEvent& event, std::size_t track) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  Json record{{"ph", "X"},
              {"name", event.name},
              {"cat", category(event.kind)},
              {"pid", 1},
              {"tid", track},
              {"ts", Microseconds(event.start).count()},
              {"dur", Microseconds(event.duration).count()}};
  if (event.kind != ProfileEventKind::compile) {
    record["args"][event.kind == ProfileEventKind::launch ? "items" : "bytes"] = event.amount;
  }
  return record;
}

// Slices of one track must not cross, and several threads can compile at once.
std::size_t take_lane(std::vector<std::chrono::nanoseconds>& lane_ends, const ProfileEvent& event) {
  auto lane = std::ranges::find_if(lane_ends, [&](auto end) { return end <= event.start; });
  if (lane == lane_ends.end()) lane = lane_ends.emplace(lane_ends.end());
  *lane = event.start + event.duration;
  return static_cast<std::size_t>(lane - lane_ends.begin());
}

}  // namespace

std::string Profile::to_trace_json() const {
  std::string text = R"({"displayTimeUnit":"ns","otherData":)" +
                     dump({{"dropped_events", dropped_events}}) + R"(,"traceEvents":[)" + "\n" +
                     dump(name_record("process_name", kQueueTrack, "Kiln on " + device));
  const auto append = [&](const Json& record) { text += ",\n" + dump(record); };
  append(name_record("thread_name", kQueueTrack, "queue"));

  std::vector<std::chrono::nanoseconds> lane_ends;
  for (const ProfileEvent& event : events) {
    const bool compile = event.kind == ProfileEventKind::compile;
    append(slice_record(event, kQueueTrack + (compile ? 1 + take_lane(lane_ends, event) : 0)));
  }
  for (std::size_t lane = 0; lane < lane_ends.size(); ++lane) {
    append(name_record("thread_name", kQueueTrack + 1 + lane, "compiler"));
  }
  return text + "\n]}\n";
}

void Profile::save_trace(const std::string& path) const {
  const std::string text = to_trace_json();
  platform::write_file_atomically(path, std::as_bytes(std::span(text)));
}

}  // namespace kiln

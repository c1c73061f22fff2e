// A device's description and options, as JSON.
#include <nlohmann/json.hpp>

#include "remote/protocol/batch.hpp"

namespace kiln::remote {
namespace {

using Json = nlohmann::json;

template <class Info, class Visit>
void for_each_member(Info& info, const Visit& visit) {
  visit("id", info.id);
  visit("name", info.name);
  visit("driver", info.driver);
  visit("targets", info.targets);
  visit("features", info.features);
  visit("memory_bytes", info.memory_bytes);
  visit("max_allocation_bytes", info.max_allocation_bytes);
  visit("compute_units", info.compute_units);
  visit("commits_on_touch", info.commits_on_touch);
  visit("max_group_items", info.max_group_items);
  visit("max_shared_bytes", info.max_shared_bytes);
}

template <class Read>
auto parse(std::string_view text, const Read& read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& error) {
    fail(ErrorCode::invalid_file, "a device's description is damaged: {}", error.what());
  }
}

}  // namespace

std::string encode_info(const DeviceInfo& info) {
  Json json;
  for_each_member(info, [&](const char* key, const auto& member) { json[key] = member; });
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

DeviceInfo decode_info(std::string_view text) {
  return parse(text, [](const Json& json) {
    DeviceInfo info;
    for_each_member(info, [&](const char* key, auto& member) { json.at(key).get_to(member); });
    return info;
  });
}

std::string encode_options(const ExecutorOptions& options) {
  return Json{{"threads", options.threads},
              {"spin_microseconds", options.spin_time.count()},
              {"repeatable", options.repeatable},
              {"max_scatter_bytes", options.max_scatter_bytes}}
      .dump();
}

ExecutorOptions decode_options(std::string_view text) {
  return parse(text, [](const Json& json) {
    return ExecutorOptions{
        .threads = json.at("threads"),
        .spin_time = std::chrono::microseconds(json.at("spin_microseconds").get<std::int64_t>()),
        .repeatable = json.at("repeatable"),
        .max_scatter_bytes = json.at("max_scatter_bytes")};
  });
}

}  // namespace kiln::remote

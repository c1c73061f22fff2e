#include <algorithm>
#include <functional>
#include <kiln/backend.hpp>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "device_api/builtin_backends.hpp"
#include "platform/environment.hpp"
#include "platform/fail.hpp"
#include "platform/fork.hpp"

namespace kiln {
namespace {

constexpr std::string_view kAuto = "auto";

struct Registry {
  platform::ForkSafeMutex mutex{platform::LockRank::leaf};
  std::vector<NamedBackend> backends = builtin_backends();
};

// Never destroyed, since an executor with static storage may outlive it.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

// A copy, so that no back end is called under the lock: one may well open another's device.
std::vector<NamedBackend> registered_backends() {
  const std::scoped_lock lock(registry().mutex);
  return registry().backends;
}

void append(std::string& list, std::string_view separator, std::string_view item) {
  if (!list.empty()) list += separator;
  list += item;
}

std::shared_ptr<Device> open_named(std::string_view name, const ExecutorOptions& options) {
  const std::size_t colon = name.find(':');
  const std::string_view address = colon == std::string_view::npos ? "" : name.substr(colon + 1);
  std::string known;
  for (const NamedBackend& entry : registered_backends()) {
    append(known, ", ", entry.name);
    if (entry.name != name.substr(0, colon)) continue;
    if (auto device = entry.backend->open(address, options)) return device;
    fail(ErrorCode::device_unavailable, "back end '{}' gave no device for '{}'", entry.name, name);
  }
  fail(ErrorCode::device_unavailable,
       "cannot open device '{}': there is no back end named '{}' (back ends: {})", name,
       name.substr(0, colon), known);
}

BackendStatus status_of(const NamedBackend& entry) {
  BackendStatus status{.name = entry.name};
  try {
    status.devices = entry.backend->devices();
    if (status.devices.empty()) status.reason = "it found no device";
  } catch (const std::exception& error) {
    status.reason = error.what();
  }
  return status;
}

std::shared_ptr<Device> open_best(const ExecutorOptions& options) {
  std::multimap<int, NamedBackend, std::greater<>> by_bound;
  for (const NamedBackend& entry : registered_backends()) {
    by_bound.emplace(entry.backend->preference_bound(), entry);
  }
  std::optional<DeviceInfo> best;
  std::string reasons;
  for (const auto& [bound, entry] : by_bound) {
    if (best && best->preference >= bound) break;
    const BackendStatus status = status_of(entry);
    append(reasons, "; ", status.name + ": " + status.reason);
    for (const DeviceInfo& device : status.devices) {
      if (!best || device.preference > best->preference) best = device;
    }
  }
  if (!best) fail(ErrorCode::device_unavailable, "there is no device ({})", reasons);
  return open_named(best->id, options);
}

}  // namespace

Backend::~Backend() = default;

int Backend::preference_bound() { return std::numeric_limits<int>::max(); }

void register_backend(const std::string& name, std::shared_ptr<Backend> backend) {
  if (name.empty() || name == kAuto || name.find(':') != std::string::npos) {
    fail(ErrorCode::invalid_argument,
         "'{}' cannot name a back end: a name is not empty or 'auto', and has no colon", name);
  }
  if (!backend) fail(ErrorCode::invalid_argument, "back end '{}' is null", name);
  const std::scoped_lock lock(registry().mutex);
  std::vector<NamedBackend>& backends = registry().backends;
  if (std::ranges::find(backends, name, &NamedBackend::name) != backends.end()) {
    fail(ErrorCode::invalid_argument, "a back end named '{}' is already registered", name);
  }
  backends.push_back({name, std::move(backend)});
}

std::vector<BackendStatus> list_backends() {
  std::vector<BackendStatus> statuses;
  for (const NamedBackend& entry : registered_backends()) statuses.push_back(status_of(entry));
  return statuses;
}

std::shared_ptr<Device> open_device(std::string_view name, const ExecutorOptions& options) {
  if (name != kAuto) return open_named(name, options);
  const std::string chosen = platform::environment("KILN_DEVICE");
  if (chosen.empty() || chosen == kAuto) return open_best(options);
  try {
    return open_named(chosen, options);
  } catch (const Error& error) {
    const std::string_view shown = chosen;  // Options can hold a secret.
    fail(error.code(), "KILN_DEVICE={}: {}", shown.substr(0, shown.find('?')), error.what());
  }
}

}  // namespace kiln

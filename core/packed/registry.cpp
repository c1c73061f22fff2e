// The global functions.
#include <kiln/function.hpp>
#include <map>
#include <mutex>

#include "platform/fail.hpp"
#include "platform/fork.hpp"

namespace kiln {
namespace {

// A function is destroyed only without the lock, since its destructor may use the registry.
struct Registry {
  platform::ForkSafeMutex mutex{platform::LockRank::leaf};
  std::map<std::string, Function, std::less<>> functions;
};

// Never destroyed: at exit, what a function holds may be gone already.
Registry& registry() {
  static auto* const kRegistry = new Registry;
  return *kRegistry;
}

}  // namespace

void register_function(std::string_view name, Function function, bool override) {
  if (name.empty()) fail(ErrorCode::invalid_argument, "a global function needs a name");
  if (!function)
    fail(ErrorCode::invalid_argument, "cannot register an empty Function as '{}'", name);
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  const auto [place, added] = all.functions.try_emplace(std::string(name));
  if (!added && !override) {
    fail(ErrorCode::invalid_argument,
         "a global function is already named '{}'; pass override to replace it", name);
  }
  std::swap(place->second, function);
}

Function find_function(std::string_view name) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.functions.find(name);
  return found != all.functions.end() ? found->second : Function();
}

Function get_function(std::string_view name) {
  Function function = find_function(name);
  if (!function) fail(ErrorCode::not_found, "no global function is named '{}'", name);
  return function;
}

std::vector<std::string> list_functions() {
  Registry& all = registry();
  std::vector<std::string> names;
  const std::scoped_lock lock(all.mutex);
  names.reserve(all.functions.size());
  for (const auto& entry : all.functions) names.push_back(entry.first);
  return names;
}

bool remove_function(std::string_view name) {
  Registry& all = registry();
  Function removed;
  const std::scoped_lock lock(all.mutex);
  const auto found = all.functions.find(name);
  if (found == all.functions.end()) return false;
  removed = std::move(found->second);
  all.functions.erase(found);
  return true;
}

}  // namespace kiln

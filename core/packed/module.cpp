#include <algorithm>
#include <mutex>
#include <set>

#include "core/executor/access.hpp"
#include "core/packed/module_state.hpp"
#include "platform/fork.hpp"
#include "platform/text.hpp"

namespace kiln {
namespace detail {
namespace {

// One for all modules, so that two imports cannot make a cycle between them.
platform::ForkSafeMutex& imports_mutex() {
  static auto* const kMutex = new platform::ForkSafeMutex(platform::LockRank::leaf);
  return *kMutex;
}

class FunctionModule final : public ModuleState {
 public:
  FunctionModule(std::string name, const std::map<std::string, Function>& functions)
      : ModuleState(std::move(name)), functions_(functions.begin(), functions.end()) {}

  Function own_function(std::string_view name) override {
    const auto found = functions_.find(name);
    return found != functions_.end() ? found->second : Function();
  }

  std::vector<std::string> function_names() const override {
    std::vector<std::string> names;
    names.reserve(functions_.size());
    for (const auto& entry : functions_) names.push_back(entry.first);
    return names;
  }

 private:
  std::map<std::string, Function, std::less<>> functions_;
};

}  // namespace

KernelState& ModuleState::kernel(std::string_view name) {
  fail(ErrorCode::not_found, "'{}' has no kernels; look '{}' up with function()", name_, name);
}

std::vector<std::shared_ptr<ModuleState>> ModuleState::reachable() const {
  std::vector<std::shared_ptr<ModuleState>> found;
  std::vector<std::shared_ptr<ModuleState>> pending(imports_.rbegin(), imports_.rend());
  std::set<const ModuleState*> seen;
  while (!pending.empty()) {
    const std::shared_ptr<ModuleState> next = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(next.get()).second) continue;
    found.push_back(next);
    pending.insert(pending.end(), next->imports_.rbegin(), next->imports_.rend());
  }
  return found;
}

Function ModuleState::imported_function(std::string_view name) const {
  std::unique_lock lock(imports_mutex());
  const std::vector<std::shared_ptr<ModuleState>> modules = reachable();
  lock.unlock();
  for (const std::shared_ptr<ModuleState>& module : modules) {
    if (Function function = module->own_function(name)) return function;
  }
  return {};
}

void ModuleState::import(std::shared_ptr<ModuleState> other) {
  const std::shared_ptr<ModuleState> self = shared_from_this();
  const std::scoped_lock lock(imports_mutex());
  if (other == self || std::ranges::count(other->reachable(), self) != 0) {
    fail(ErrorCode::invalid_argument, "'{}' cannot import '{}', since that would make a cycle",
         name_, other->name_);
  }
  if (std::ranges::count(imports_, other) == 0) imports_.push_back(std::move(other));
}

std::vector<std::shared_ptr<ModuleState>> ModuleState::imports() const {
  const std::scoped_lock lock(imports_mutex());
  return imports_;
}

}  // namespace detail

using detail::Access;
using detail::required;

Module Module::from_functions(std::string name, const std::map<std::string, Function>& functions) {
  for (const auto& [key, function] : functions) {
    if (!function) fail(ErrorCode::invalid_argument, "function '{}' of '{}' is empty", key, name);
  }
  return Access::make<Module>(std::make_shared<detail::FunctionModule>(std::move(name), functions));
}

const std::string& Module::name() const { return required(state_, "Module").name(); }

Kernel Module::kernel(std::string_view name) const {
  detail::KernelState& kernel = required(state_, "Module").kernel(name);
  return Access::make<Kernel>(std::shared_ptr<detail::KernelState>(state_, &kernel));
}

std::vector<Signature> Module::kernels() const { return required(state_, "Module").signatures(); }

Function Module::find_function(std::string_view name, bool search_imports) const {
  const Function own = required(state_, "Module").own_function(name);
  return own || !search_imports ? own : state_->imported_function(name);
}

Function Module::function(std::string_view name) const {
  Function function = find_function(name);
  if (!function) {
    fail(ErrorCode::not_found, "'{}' has no function '{}'{}; it has {}", state_->name(), name,
         imports().empty() ? "" : ", nor have its imports", platform::abridged(function_names()));
  }
  return function;
}

std::vector<std::string> Module::function_names() const {
  return required(state_, "Module").function_names();
}

void Module::import(const Module& other) const {
  required(other.state_, "Module");
  required(state_, "Module").import(other.state_);
}

std::vector<Module> Module::imports() const {
  std::vector<Module> modules;
  for (const auto& state : required(state_, "Module").imports())
    modules.push_back(Access::make<Module>(state));
  return modules;
}

}  // namespace kiln

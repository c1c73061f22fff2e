#include "core/tvm/library.hpp"

#include <algorithm>
#include <mutex>

#include "core/executor/access.hpp"
#include "core/executor/executor_state.hpp"
#include "core/tvm/library_function.hpp"
#include "core/tvm/services.hpp"

namespace kiln::tvm {
namespace {

using detail::Access;
using platform::Symbol;

constexpr std::string_view kCurrentPrefix = "__tvm_ffi_";
constexpr std::string_view kSlotPrefix = "__";
constexpr const char* kLegacyMain = "__tvm_main__";
constexpr const char* kMain = "main";

bool is_tvms(const Symbol& symbol) {
  return symbol.name.starts_with("TVM") || symbol.name.starts_with("__TVM") ||
         symbol.name.starts_with("__tvm_");
}

Abi abi_of(const std::vector<Symbol>& symbols) {
  const auto has = [&](const auto& predicate) { return std::ranges::any_of(symbols, predicate); };
  if (has([](const Symbol& s) {
        return s.defined && s.is_function && s.name.starts_with(kCurrentPrefix);
      })) {
    return Abi::current;
  }
  if (has([](const Symbol& s) { return s.name.find("TVMFFI") != std::string::npos; })) {
    fail(ErrorCode::unsupported,
         "it seems to come from TVM 0.21, whose ABI no other release has; compile it with an "
         "earlier or a later one");
  }
  if (!has(is_tvms))
    fail(ErrorCode::invalid_file, "it is a shared library, but not one that TVM compiled");
  return Abi::legacy;
}

platform::Bindings bind_to_services(const std::vector<Symbol>& symbols) {
  platform::Bindings bindings;
  for (const Symbol& symbol : symbols) {
    if (symbol.defined) {
      if (is_tvms(symbol)) bindings.own.insert(symbol.name);
    } else if (const void* service = find_service(symbol.name)) {
      bindings.functions[symbol.name] = service;
    } else if (is_tvms(symbol) && !symbol.weak) {
      fail(ErrorCode::unsupported,
           "it needs {} of TVM's runtime, and Kiln has only what generated CPU code uses",
           symbol.name);
    }
  }
  return bindings;
}

void fill_slots(const std::vector<Symbol>& symbols, const platform::Library& code,
                Library* module) {
  for (const Symbol& symbol : symbols) {
    if (!symbol.defined || symbol.is_function || !is_tvms(symbol)) continue;
    const bool is_context =
        symbol.name == "__tvm_module_ctx" || symbol.name == "__tvm_ffi__library_ctx";
    const void* value = is_context ? module : find_service(symbol.name.substr(kSlotPrefix.size()));
    if (value == nullptr && symbol.name.starts_with("__TVM")) {
      fail(ErrorCode::unsupported, "it has a slot for {}, which Kiln does not know",
           symbol.name.substr(kSlotPrefix.size()));
    }
    void* slot = value != nullptr ? code.find(symbol.name.c_str()) : nullptr;
    if (slot != nullptr) *static_cast<const void**>(slot) = value;
  }
}

}  // namespace

Module load_library(detail::ExecutorState& executor, std::span<const std::byte> bytes,
                    const std::string& name) {
  try {
    return Access::make<Module>(std::make_shared<Library>(executor, bytes, name));
  } catch (const Error& error) {
    fail(error.code(), "cannot load '{}': {}", name, error.what());
  }
}

Library::Library(detail::ExecutorState& executor, std::span<const std::byte> bytes,
                 std::string name)
    : ModuleState(std::move(name)), executor_(Access::executor(executor.shared_from_this())) {
  const std::vector<Symbol> symbols = platform::symbols_of(bytes);
  abi_ = abi_of(symbols);
  if (executor.host_threads() == 0) {
    fail(ErrorCode::unsupported,
         "a library of TVM's runs on the CPU, and this executor's device is '{}'",
         executor.info().id);
  }
  code_ = platform::Library::private_copy(bytes, bind_to_services(symbols));
  fill_slots(symbols, *code_, this);
  find_entries(symbols);
}

void Library::find_entries(const std::vector<Symbol>& symbols) {
  for (const Symbol& symbol : symbols) {
    const bool is_entry = abi_ == Abi::current ? symbol.name.starts_with(kCurrentPrefix)
                                               : !symbol.name.starts_with('_') && !is_tvms(symbol);
    void* address = symbol.defined && symbol.is_function && is_entry
                        ? code_->find(symbol.name.c_str())
                        : nullptr;
    if (address != nullptr)
      entries_[symbol.name.substr(abi_ == Abi::current ? kCurrentPrefix.size() : 0)] = address;
  }
  if (abi_ == Abi::current) return;
  if (const auto* main = static_cast<const char*>(code_->find(kLegacyMain))) {
    if (void* address = code_->find(main)) entries_.try_emplace(kMain, entries_[main] = address);
  }
}

Function Library::own_function(std::string_view name) {
  const auto found = entries_.find(name == kLegacyMain ? kMain : name);
  if (found == entries_.end()) return {};
  return Access::make<Function>(std::make_shared<LibraryFunction>(
      std::static_pointer_cast<Library>(shared_from_this()), found->first, found->second));
}

std::vector<std::string> Library::function_names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& entry : entries_) names.push_back(entry.first);
  return names;
}

const Function* Library::callee(const std::string& name) {
  Function function = imported_function(name);
  if (!function) function = find_function(name);
  if (!function) {
    fail(ErrorCode::not_found,
         "'{}' calls '{}', which is neither in its imports nor a global function", this->name(),
         name);
  }
  const std::scoped_lock lock(mutex_);
  return &callees_.try_emplace(name, function).first->second;
}

Executor Library::loop_executor() {
  {
    const std::scoped_lock lock(mutex_);
    if (loop_executor_) return *loop_executor_;
  }
  const ExecutorOptions options{.threads = 1, .cache = executor_.options().cache};
  const Executor opened(executor_.info().id, options);  // Outlives the lock if it loses a race.
  const std::scoped_lock lock(mutex_);
  if (!loop_executor_) loop_executor_ = opened;
  return *loop_executor_;
}

}  // namespace kiln::tvm

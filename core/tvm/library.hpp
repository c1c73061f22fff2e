// A shared library that TVM compiled for the CPU, as a module.
#pragma once

#include <kiln/executor.hpp>
#include <map>
#include <optional>

#include "core/packed/module_state.hpp"
#include "core/tvm/abi.hpp"
#include "platform/fork.hpp"
#include "platform/library.hpp"

namespace kiln::tvm {

Module load_library(detail::ExecutorState& executor, std::span<const std::byte> bytes,
                    const std::string& name);

/// It loads a private copy of the file, whose symbols of TVM's runtime are bound to Kiln's own. So
/// it shares nothing with a real TVM in the process, not even if that loads the same file.
class Library final : public detail::ModuleState {
 public:
  Library(detail::ExecutorState& executor, std::span<const std::byte> bytes, std::string name);

  Abi abi() const { return abi_; }
  const Executor& executor() const { return executor_; }

  Function own_function(std::string_view name) override;
  std::vector<std::string> function_names() const override;

  /// What the library's code means by `name`: a function of its imports, or else a global one.
  /// The code keeps the pointer for good.
  const Function* callee(const std::string& name);

  /// For the tensors of calls out of a parallel loop, during which executor() cannot wait.
  Executor loop_executor();

 private:
  void find_entries(const std::vector<platform::Symbol>& symbols);

  Executor executor_;
  Abi abi_ = Abi::current;
  std::optional<platform::Library> code_;
  std::map<std::string, void*, std::less<>> entries_;

  platform::ForkSafeMutex mutex_{platform::LockRank::leaf};  // For the rest.
  std::map<std::string, Function> callees_;
  std::optional<Executor> loop_executor_;
};

}  // namespace kiln::tvm

#pragma once

#include <array>
#include <atomic>

#include "core/launch/kernel_state.hpp"

namespace kiln::detail {

/// One program, or all those of the system library.
class ModuleState {
 public:
  ModuleState(ExecutorState& executor, std::string name,
              const std::vector<std::shared_ptr<Program>>& programs);
  ~ModuleState();
  ModuleState(const ModuleState&) = delete;
  ModuleState& operator=(const ModuleState&) = delete;

  const std::string& name() const { return name_; }
  std::vector<Signature> signatures() const;

  /// For a spelling seen before, it takes no lock and allocates nothing.
  KernelState& kernel(std::string_view name);

 private:
  /// A node of a list that only ever grows at its head.
  struct Spelling {
    std::string text;
    KernelState* kernel = nullptr;
    const Spelling* next = nullptr;
  };

  KernelState& search(std::string_view name) const;

  std::shared_ptr<ExecutorState> executor_;
  std::string name_;
  std::vector<std::shared_ptr<LoadedProgram>> programs_;
  std::array<std::atomic<const Spelling*>, 32> spellings_{};  ///< By hash.
};

}  // namespace kiln::detail

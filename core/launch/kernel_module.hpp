#pragma once

#include <array>
#include <atomic>

#include "core/launch/kernel_state.hpp"
#include "core/packed/module_state.hpp"

namespace kiln::detail {

/// One program, or all those of the system library.
class KernelModule final : public ModuleState {
 public:
  KernelModule(ExecutorState& executor, std::string name,
               const std::vector<std::shared_ptr<Program>>& programs);
  ~KernelModule() override;

  Function own_function(std::string_view name) override;
  std::vector<std::string> function_names() const override;
  std::vector<Signature> signatures() const override;

  /// For a spelling seen before, it takes no lock and allocates nothing.
  KernelState& kernel(std::string_view name) override;

 private:
  /// A node of a list that only ever grows at its head.
  struct Spelling {
    std::string text;
    KernelState* kernel = nullptr;
    const Spelling* next = nullptr;
  };

  KernelState& search(std::string_view name) const;

  std::shared_ptr<ExecutorState> executor_;
  std::vector<std::shared_ptr<LoadedProgram>> programs_;
  std::array<std::atomic<const Spelling*>, 32> spellings_{};  ///< By hash.
};

}  // namespace kiln::detail

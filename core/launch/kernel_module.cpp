#include "core/launch/kernel_module.hpp"

#include <utility>

#include "core/executor/access.hpp"

namespace kiln::detail {
namespace {

KernelState* find_in(LoadedProgram& program, std::string_view name) {
  try {
    return &program.kernel(name);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    return nullptr;
  }
}

}  // namespace

KernelModule::KernelModule(ExecutorState& executor, std::string name,
                           const std::vector<std::shared_ptr<Program>>& programs)
    : ModuleState(std::move(name)), executor_(executor.shared_from_this()) {
  for (const std::shared_ptr<Program>& program : programs) {
    programs_.push_back(std::make_shared<LoadedProgram>(executor, program));
  }
}

KernelModule::~KernelModule() {
  for (const std::atomic<const Spelling*>& head : spellings_) {
    for (const Spelling* next = head.load(); next != nullptr;) {
      const std::unique_ptr<const Spelling> spelling(next);
      next = spelling->next;
    }
  }
}

std::vector<Signature> KernelModule::signatures() const {
  std::vector<Signature> signatures;
  for (const std::shared_ptr<LoadedProgram>& program : programs_) {
    for (const KernelInfo& kernel : program->program().kernels()) {
      signatures.push_back(kernel.signature);
    }
  }
  return signatures;
}

std::vector<std::string> KernelModule::function_names() const {
  std::vector<std::string> names;
  for (const Signature& signature : signatures()) names.push_back(signature.name);
  return names;
}

Function KernelModule::own_function(std::string_view name) {
  try {
    KernelState& found = kernel(name);
    return Access::make<Kernel>(std::shared_ptr<KernelState>(shared_from_this(), &found))
        .function();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    return {};
  }
}

KernelState& KernelModule::kernel(std::string_view name) {
  auto& head = spellings_[std::hash<std::string_view>{}(name) % spellings_.size()];
  for (const Spelling* known = head.load(); known != nullptr; known = known->next) {
    if (known->text == name) return *known->kernel;
  }
  KernelState& kernel = search(name);
  auto* added = new Spelling{std::string(name), &kernel, head.load()};
  while (!head.compare_exchange_weak(added->next, added)) {
  }
  return kernel;
}

KernelState& KernelModule::search(std::string_view name) const {
  LoadedProgram* holder = programs_.size() == 1 ? programs_.front().get() : nullptr;
  if (holder == nullptr) {
    for (const std::shared_ptr<LoadedProgram>& program : programs_) {
      if (find_in(*program, name) == nullptr) continue;
      if (holder != nullptr) {
        fail(ErrorCode::invalid_argument, "kernel '{}' is in both '{}' and '{}' of the {}", name,
             holder->program().name(), program->program().name(), this->name());
      }
      holder = program.get();
    }
  }
  if (holder == nullptr) {
    std::string names;
    for (const Signature& signature : signatures()) {
      names += (names.empty() ? "" : ", ") + signature.name;
    }
    fail(ErrorCode::not_found, "the {} has no kernel '{}'; it has {}", this->name(), name,
         names.empty() ? "none, as no module is embedded in this program" : names);
  }
  KernelState& kernel = holder->kernel(name);
  holder->program().check_runs_on(executor_->info());
  return kernel;
}

}  // namespace kiln::detail

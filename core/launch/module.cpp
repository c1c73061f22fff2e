#include <kiln/module.hpp>
#include <utility>

#include "core/executor/access.hpp"
#include "core/field/upkeep.hpp"
#include "core/launch/module_state.hpp"
#include "core/launch/value.hpp"
#include "core/tensor/storage.hpp"

namespace kiln {
namespace detail {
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

ModuleState::ModuleState(ExecutorState& executor, std::string name,
                         const std::vector<std::shared_ptr<Program>>& programs)
    : executor_(executor.shared_from_this()), name_(std::move(name)) {
  for (const std::shared_ptr<Program>& program : programs) {
    programs_.push_back(std::make_shared<LoadedProgram>(executor, program));
  }
}

ModuleState::~ModuleState() {
  for (const std::atomic<const Spelling*>& head : spellings_) {
    for (const Spelling* next = head.load(); next != nullptr;) {
      const std::unique_ptr<const Spelling> spelling(next);
      next = spelling->next;
    }
  }
}

std::vector<Signature> ModuleState::signatures() const {
  std::vector<Signature> signatures;
  for (const std::shared_ptr<LoadedProgram>& program : programs_) {
    for (const KernelInfo& kernel : program->program().kernels()) {
      signatures.push_back(kernel.signature);
    }
  }
  return signatures;
}

KernelState& ModuleState::kernel(std::string_view name) {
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

KernelState& ModuleState::search(std::string_view name) const {
  LoadedProgram* holder = programs_.size() == 1 ? programs_.front().get() : nullptr;
  if (holder == nullptr) {
    for (const std::shared_ptr<LoadedProgram>& program : programs_) {
      if (find_in(*program, name) == nullptr) continue;
      if (holder != nullptr) {
        fail(ErrorCode::invalid_argument, "kernel '{}' is in both '{}' and '{}' of the {}", name,
             holder->program().name(), program->program().name(), name_);
      }
      holder = program.get();
    }
  }
  if (holder == nullptr) {
    std::string names;
    for (const Signature& signature : signatures()) {
      names += (names.empty() ? "" : ", ") + signature.name;
    }
    fail(ErrorCode::not_found, "the {} has no kernel '{}'; it has {}", name_, name,
         names.empty() ? "none, as no module is embedded in this program" : names);
  }
  KernelState& kernel = holder->kernel(name);
  holder->program().check_runs_on(executor_->info());
  return kernel;
}

}  // namespace detail

const std::string& Module::name() const { return detail::required(state_, "Module").name(); }

Kernel Module::kernel(std::string_view name) const {
  detail::KernelState& kernel = detail::required(state_, "Module").kernel(name);
  return detail::Access::make<Kernel>(std::shared_ptr<detail::KernelState>(state_, &kernel));
}

std::vector<Signature> Module::kernels() const {
  return detail::required(state_, "Module").signatures();
}

const Signature& Kernel::signature() const {
  return detail::required(state_, "Kernel").signature();
}

std::vector<Entry> Kernel::entries() const { return detail::required(state_, "Kernel").entries(); }

void Kernel::launch(const Range& range, std::span<const Argument> arguments) const {
  detail::required(state_, "Kernel").launch(range, arguments);
}

void Kernel::launch(const ActiveRange& range, std::span<const Argument> arguments) const {
  detail::launch_over(detail::required(detail::Access::state(range), "ActiveRange"),
                      detail::Access::level(range), detail::required(state_, "Kernel"), arguments);
}

void Kernel::call(std::span<const Argument> arguments, const ElementType& type,
                  void* result) const {
  detail::KernelState& kernel = detail::required(state_, "Kernel");
  const Signature& signature = kernel.signature();
  if (!signature.result) {
    fail(ErrorCode::invalid_argument, "kernel '{}' returns nothing; use launch() to run it",
         signature.name);
  }
  const ElementType& returned = *signature.result;
  if (!returned.scalar.matches(type.scalar) || returned.shape != type.shape) {
    fail(ErrorCode::invalid_argument, "kernel '{}' returns {}, but was called for {}{}",
         signature.name, returned.to_string(), type.to_string(),
         detail::struct_difference(returned.scalar, type.scalar));
  }
  kernel.executor().refuse_in_recording("wait for a kernel's value");
  const Tensor value = detail::allocate(kernel.executor(), type.shape, type.scalar);
  kernel.launch({}, arguments, {.result = &value});
  value.copy_to_bytes({static_cast<std::byte*>(result), type.size()});
}

}  // namespace kiln

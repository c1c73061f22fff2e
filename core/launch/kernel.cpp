#include <kiln/module.hpp>

#include "core/executor/access.hpp"
#include "core/field/upkeep.hpp"
#include "core/launch/conversion.hpp"
#include "core/tensor/storage.hpp"

namespace kiln {

CountedRange::CountedRange(Tensor count) : count_(std::move(count)) {
  detail::executor_of(count_);
  if (count_.rank() != 0 || count_.dtype() != detail::kTypeOf<std::uint32_t>.scalar) {
    fail(ErrorCode::invalid_argument, "a range's count must be a tensor of uint32[], but is {}",
         detail::describe(count_));
  }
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

void Kernel::launch(const CountedRange& range, std::span<const Argument> arguments) const {
  detail::KernelState& kernel = detail::required(state_, "Kernel");
  if (&detail::executor_of(range.count()) != &kernel.executor()) {
    fail(ErrorCode::invalid_argument,
         "kernel '{}': the count of its range belongs to another executor",
         kernel.signature().name);
  }
  const detail::LaunchList list{.count = {detail::location_of(range.count()), UINT32_MAX},
                                .count_tensor = &range.count()};
  kernel.launch({1}, arguments, {.list = &list});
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

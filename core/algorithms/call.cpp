#include "core/algorithms/call.hpp"

#include "core/builtin/builtin_kernels.hpp"
#include "core/launch/conversion.hpp"
#include "core/recording/recording_state.hpp"
#include "image/gpu_targets.hpp"

namespace kiln::detail {
namespace {

std::string name_in_kernels(const DataType& type) {
  if (type.kind == TypeKind::floating) return type.size == sizeof(float) ? "float" : "double";
  return fmt::format("uint{}_t", 8 * type.size);
}

Tensor viewed(const Tensor& tensor, std::uint32_t word, const Shape& shape) {
  return Access::view(Access::storage(tensor), Access::offset(tensor),
                      DataType::scalar(TypeKind::unsigned_int, word), shape,
                      row_major_strides(shape));
}

}  // namespace

AlgorithmCall::AlgorithmCall(std::string_view name, const Tensor& first)
    : name_(name), executor_(executor_of(first)) {}

void AlgorithmCall::require(std::string_view parameter, const Tensor& tensor, bool holds,
                            std::string_view expected) const {
  if (&executor_of(tensor) != &executor_) {
    fail(ErrorCode::invalid_argument, "{}: '{}' belongs to another executor", name_, parameter);
  }
  if (!holds) {
    fail(ErrorCode::invalid_argument, "{}: '{}' must {}, but is {}", name_, parameter, expected,
         describe(tensor));
  }
}

void AlgorithmCall::require_numbers(std::string_view parameter, const Tensor& tensor) const {
  const DataType& type = tensor.dtype();
  const bool is_number = type.kind == TypeKind::signed_int || type.kind == TypeKind::unsigned_int ||
                         type.kind == TypeKind::floating;
  require(parameter, tensor, tensor.rank() == 1 && is_number && (type.size == 4 || type.size == 8),
          "have rank 1, and hold 32- or 64-bit integers or floats");
}

void AlgorithmCall::require_writable(std::string_view parameter, const Tensor& tensor) const {
  require(parameter, tensor, !tensor.is_read_only(), "be writable");
}

void AlgorithmCall::require_countable(std::string_view parameter, const Tensor& tensor) const {
  require(parameter, tensor, tensor.size() <= UINT32_MAX, "have less than 2^32 elements");
}

void AlgorithmCall::queue(const std::function<void()>& body) const {
  RecordingState::queue_together(executor_, name_, body);
}

bool AlgorithmCall::uses_groups() const {
  const std::vector<std::string>& targets = executor_.info().targets;
  return !targets.empty() && gpu_vendor_of(targets.front()).has_value();
}

int AlgorithmCall::threads() const { return std::max(executor_.info().compute_units, 1); }

void AlgorithmCall::launch(std::string_view kernel, const DataType& type, const Range& range,
                           std::initializer_list<Argument> arguments) const {
  const Label label{ProfileEventKind::launch, name_, 0};
  executor_.builtins()
      .algorithm_kernel(fmt::format("{}<{}>", kernel, name_in_kernels(type)))
      .launch(range, arguments, {.label = &label});
}

Tensor AlgorithmCall::scratch(const Shape& shape, const DataType& type) const {
  return allocate(executor_, shape, type);
}

Tensor AlgorithmCall::copy(const Tensor& tensor) const {
  const Tensor other = scratch(tensor.shape(), tensor.dtype());
  other.copy_from(tensor);
  return other;
}

Tensor AlgorithmCall::adjacent(const Tensor& tensor) const {
  return tensor.is_contiguous() ? tensor : copy(tensor);
}

Tensor as_unsigned(const Tensor& tensor) {
  return viewed(tensor, tensor.dtype().size, tensor.shape());
}

std::pair<Tensor, Tensor> as_rows_of_words(const Tensor& first, const Tensor& second) {
  const std::int64_t rows = first.shape()[0];
  const std::int64_t row_bytes = first.size() / rows * first.dtype().size;
  const std::uint64_t sizes =
      address_of(first) | address_of(second) | static_cast<std::uint64_t>(row_bytes);
  const std::uint32_t word = sizes % 4 == 0 ? 4 : 1;
  const Shape shape{rows, row_bytes / word};
  return {viewed(first, word, shape), viewed(second, word, shape)};
}

}  // namespace kiln::detail

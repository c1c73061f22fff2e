#include "core/packed/kernel_function.hpp"

#include <cstring>
#include <memory>

#include "core/executor/access.hpp"
#include "image/leaves.hpp"
#include "image/value_text.hpp"

namespace kiln {
namespace detail {
namespace {

struct Counts {
  std::size_t leaves = 0;
  std::size_t all = 0;
};

void add_counts(const std::vector<Parameter>& parameters, Counts& counts) {
  for (const Parameter& parameter : parameters) {
    ++counts.all;
    if (parameter.kind != ParameterKind::pack) ++counts.leaves;
    add_counts(parameter.members, counts);
  }
}

// Turns values into arguments, in room that the caller provides.
class Converter {
 public:
  Converter(const Signature& signature, Values values, Argument* room)
      : signature_(signature), values_(values), room_(room) {}

  std::span<const Argument> convert(const std::vector<Parameter>& parameters) {
    Argument* const first = std::exchange(room_, room_ + parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Parameter& parameter = parameters[i];
      std::construct_at(first + i, parameter.kind == ParameterKind::pack
                                       ? Argument::from_members(convert(parameter.members))
                                       : convert_leaf(parameter));
    }
    return {first, parameters.size()};
  }

  Range default_range() const {
    const int rank = signature_.index_rank;
    if (rank == 0) return {};
    if (output_ == nullptr || output_->rank != rank) {
      fail(ErrorCode::invalid_argument,
           "kernel '{}' needs a range of rank {} bound to it, since {}", signature_.name, rank,
           output_ == nullptr ? "it has no writable view"
                              : fmt::format("its first writable view, '{}', has rank {}",
                                            output_->name, output_->rank));
    }
    // The launch reports an argument that does not fit.
    const Shape none;
    const Shape& shape =
        output_value_->kind() == ValueKind::tensor ? output_value_->as<Tensor>().shape() : none;
    Shape extents;
    for (int axis = 0; axis < rank; ++axis)
      extents.push_back(axis < shape.rank() ? shape[axis] : 0);
    return extents;
  }

 private:
  Argument convert_leaf(const Parameter& parameter) {
    const Value& value = values_[next_++];
    if (output_ == nullptr && parameter.kind == ParameterKind::view && parameter.writable) {
      output_ = &parameter;
      output_value_ = &value;
    }
    switch (value.kind()) {
      case ValueKind::boolean:
        return value.as<bool>();
      case ValueKind::integer:
        return value.as<std::int64_t>();
      case ValueKind::floating:
        return value.as<double>();
      case ValueKind::tensor:
        return value.as<Tensor>();
      case ValueKind::field:
        return value.as<SparseField>();
      case ValueKind::bytes:
        if (value.is_large_integer()) return value.as<std::uint64_t>();
        if (takes_value(parameter.kind) && value.as<Bytes>().size() == parameter.element.size()) {
          return Argument::from_bytes(value.as<Bytes>().data(), parameter.element);
        }
        break;
      default:
        break;
    }
    fail(ErrorCode::invalid_argument, "kernel '{}', parameter '{}': expected {}, but was given {}",
         signature_.name, leaves_of(signature_.parameters)[next_ - 1].path, parameter.type_name(),
         value.to_string());
  }

  const Signature& signature_;
  Values values_;
  Argument* room_;
  std::size_t next_ = 0;
  const Parameter* output_ = nullptr;
  const Value* output_value_ = nullptr;
};

Value call_for_result(const Kernel& kernel, std::span<const Argument> arguments,
                      const ElementType& type) {
  std::vector<std::byte> bytes(type.size());
  kernel.call(arguments, type, bytes.data());
  Value number;
  const bool is_number =
      type.shape.rank() == 0 && value_text::with_type(type.scalar, [&](auto value) {
        std::memcpy(&value, bytes.data(), sizeof value);
        number = value;
      });
  return is_number ? number : Value(std::move(bytes));
}

Function function_of(const Kernel& kernel, BoundRange range) {
  required(Access::state(kernel), "Kernel");
  return Access::make<Function>(std::make_shared<KernelFunction>(kernel, std::move(range)));
}

}  // namespace

Value call_kernel(const Kernel& kernel, const BoundRange& range, Values values) {
  const Signature& signature = kernel.signature();
  Counts counts;
  add_counts(signature.parameters, counts);
  if (values.size() != counts.leaves) {
    fail(ErrorCode::invalid_argument, "kernel '{}' takes {} argument{}, but was given {}: {}",
         signature.name, counts.leaves, counts.leaves == 1 ? "" : "s", values.size(),
         signature.to_string());
  }
  // kMaxArgumentBytes bounds the size.
  void* room = __builtin_alloca((counts.all + 1) * sizeof(Argument));
  Converter converter(signature, values, static_cast<Argument*>(room));
  const std::span<const Argument> arguments = converter.convert(signature.parameters);

  const auto* box = std::get_if<Range>(&range);
  if (const auto* active = std::get_if<ActiveRange>(&range)) {
    kernel.launch(*active, arguments);
  } else if (const auto* counted = std::get_if<CountedRange>(&range)) {
    kernel.launch(*counted, arguments);
  } else if (signature.result && (box == nullptr || box->rank() == 0)) {
    return call_for_result(kernel, arguments, *signature.result);
  } else {
    kernel.launch(box != nullptr ? *box : converter.default_range(), arguments);
  }
  return {};
}

}  // namespace detail

Function Kernel::function() const { return detail::function_of(*this, {}); }

Function Kernel::function(const Range& range) const { return detail::function_of(*this, range); }

Function Kernel::function(const CountedRange& range) const {
  return detail::function_of(*this, range);
}

Function Kernel::function(const ActiveRange& range) const {
  return detail::function_of(*this, range);
}

}  // namespace kiln

#include "tools/bound_arguments.hpp"

#include <algorithm>

#include "image/leaves.hpp"
#include "tools/files.hpp"
#include "tools/refuse.hpp"
#include "tools/values.hpp"

namespace kiln::cli {
namespace {

constexpr std::string_view kZerosOfShape = "zeros:";

void append_name(std::string& names, const std::string& name) {
  names += (names.empty() ? "" : ", ") + name;
}

// Before any file is read, so that a slip costs no time.
void check_names(const Signature& signature, const std::map<std::string, std::string>& texts) {
  const std::vector<Leaf> leaves = leaves_of(signature.parameters);
  std::string all;
  std::string missing;
  for (const auto& [path, parameter] : leaves) {
    if (parameter->kind == ParameterKind::field) {
      refuse(ErrorCode::unsupported,
             "parameter '{}' of {} is a field, which only a program can make", path,
             signature.name);
    }
    append_name(all, path);
    if (!texts.contains(path) && !is_reduction(parameter->kind)) append_name(missing, path);
  }
  for (const auto& given : texts) {
    if (std::ranges::count(leaves, given.first, &Leaf::path) == 0) {
      refuse(ErrorCode::invalid_argument, "{} has no parameter '{}'; it has {}", signature.name,
             given.first, all.empty() ? "none" : all);
    }
  }
  if (!missing.empty()) {
    refuse(ErrorCode::invalid_argument, "give NAME=VALUE for {} of {}", missing,
           signature.to_string());
  }
}

Array read_array(const std::string& path, const Parameter& parameter) {
  std::ifstream stream = open_input(path);
  Array array = read_npy(stream, path);
  const ElementType& element = parameter.element;
  const bool same_type =
      array.dtype.kind == element.scalar.kind && array.dtype.size == element.scalar.size;
  if (!same_type || array.shape.rank() != parameter.rank + element.shape.rank() ||
      !std::equal(element.shape.begin(), element.shape.end(),
                  array.shape.begin() + parameter.rank)) {
    std::string axes;
    for (int axis = 0; axis < parameter.rank; ++axis) append_name(axes, "any");
    for (const std::int64_t extent : element.shape) append_name(axes, std::to_string(extent));
    refuse(ErrorCode::invalid_argument, "'{}' holds {}{}, and {} takes {}[{}]", path,
           array.dtype.to_string(), array.shape.to_string(), parameter.type_name(),
           element.scalar.to_string(), axes);
  }
  array.dtype = element.scalar;  // Raw bytes say nothing of a struct's alignment or members.
  return array;
}

Array make_array(const Parameter& parameter, const std::string& text) {
  if (parameter.rank > 0 || text.ends_with(".npy")) return read_array(text, parameter);
  return parse_value(text, parameter.element);
}

}  // namespace

std::pair<std::string, std::string> split_assignment(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == word.size()) {
    refuse(ErrorCode::invalid_argument, "'{}' is not of the form NAME=VALUE", word);
  }
  return {word.substr(0, equals), word.substr(equals + 1)};
}

BoundArguments::BoundArguments(Executor executor, const Signature& signature, const Range& range,
                               std::span<const std::string> words)
    : executor_(std::move(executor)), range_(range) {
  for (const std::string& word : words) {
    const auto [entry, added] = texts_.insert(split_assignment(word));
    if (!added) refuse(ErrorCode::invalid_argument, "'{}' is given twice", entry->first);
  }
  check_names(signature, texts_);
  arguments_ = bind_all(signature.parameters, "");
}

const Tensor& BoundArguments::tensor(const std::string& path) const {
  if (const auto found = tensors_.find(path); found != tensors_.end()) return found->second;
  std::string names;
  for (const auto& entry : tensors_) append_name(names, entry.first);
  refuse(ErrorCode::invalid_argument, "'{}' is not a view or a reduction; the kernel has {}", path,
         names.empty() ? "none" : names);
}

std::vector<Argument> BoundArguments::bind_all(const std::vector<Parameter>& parameters,
                                               const std::string& prefix) {
  std::vector<Argument> arguments;
  arguments.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    arguments.push_back(bind(parameter, path_of(parameter, prefix)));
  }
  return arguments;
}

Argument BoundArguments::bind(const Parameter& parameter, const std::string& path) {
  if (parameter.kind == ParameterKind::pack) {
    return Argument::from_members(packs_.emplace_back(bind_all(parameter.members, path)));
  }
  const std::string& text = texts_[path];
  try {
    if (takes_value(parameter.kind)) {
      const Array& value = values_.emplace_back(make_array(parameter, text));
      return Argument::from_bytes(value.bytes.data(), parameter.element);
    }
    if (is_reduction(parameter.kind)) reductions_.push_back(path);
    return tensors_[path] = make_tensor(parameter, text);
  } catch (const Error& error) {
    refuse(error.code(), "argument '{}': {}", path, error.what());
  }
}

Tensor BoundArguments::make_tensor(const Parameter& parameter, const std::string& text) const {
  if (text.empty()) return upload(identity_of(parameter.kind, parameter.element));
  if (text != "zeros" && !text.starts_with(kZerosOfShape)) {
    return upload(make_array(parameter, text));
  }
  Shape shape = parameter.rank == 0 ? Shape{} : range_.end();
  if (text != "zeros") shape = parse_shape(std::string_view(text).substr(kZerosOfShape.size()));
  if (shape.rank() != parameter.rank) {
    refuse(ErrorCode::invalid_argument, "{} takes {} extent{} after 'zeros:', and {} has {}",
           parameter.type_name(), parameter.rank, parameter.rank == 1 ? "" : "s",
           text == "zeros" ? "the range" : text, shape.rank());
  }
  for (const std::int64_t extent : parameter.element.shape) shape.push_back(extent);
  return executor_.zeros(shape, parameter.element.scalar);
}

Tensor BoundArguments::upload(const Array& array) const {
  return executor_.upload_bytes(array.bytes, array.shape, array.dtype);
}

}  // namespace kiln::cli

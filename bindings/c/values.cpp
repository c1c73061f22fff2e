#include "bindings/c/values.hpp"

namespace kiln::c {
namespace {

std::string_view text_of(const KilnValue& value) {
  const std::span text = array(value.as.text.data, value.as.text.size, "text.data");
  return {text.data(), text.size()};
}

KilnValue text_value(KilnValueKind kind, const void* data, std::size_t size) {
  return {kind, {.text = {static_cast<const char*>(data), size}}};
}

KilnValue copy_of(KilnValueKind kind, Bytes bytes) {
  auto* copy = new std::byte[bytes.size() + 1]{};
  std::ranges::copy(bytes, copy);
  return text_value(kind, copy, bytes.size());
}

KilnValue copy_of(KilnValueKind kind, std::string_view text) {
  return copy_of(kind, std::as_bytes(std::span(text)));
}

}  // namespace

Value borrow(const KilnValue& value) {
  switch (value.kind) {
    case KILN_VALUE_NONE:
      return {};
    case KILN_VALUE_BOOLEAN:
      return value.as.boolean;
    case KILN_VALUE_INTEGER:
      return value.as.integer;
    case KILN_VALUE_FLOATING:
      return value.as.floating;
    case KILN_VALUE_DEVICE:
      return DeviceId{value.as.device.type, value.as.device.ordinal};
    case KILN_VALUE_HANDLE:
      return value.as.handle;
    case KILN_VALUE_STRING:
      return Value::borrow(text_of(value));
    case KILN_VALUE_BYTES:
      return Value::borrow(bytes(value.as.text.data, value.as.text.size));
    case KILN_VALUE_DATA_TYPE:
      return ElementType::parse(text_of(value));
    case KILN_VALUE_TENSOR:
      return Value::borrow(get(value.as.tensor));
    case KILN_VALUE_FIELD:
      return Value::borrow(get(value.as.field));
    case KILN_VALUE_FUNCTION:
      return Value::borrow(get(value.as.function));
    case KILN_VALUE_MODULE:
      return Value::borrow(get(value.as.module));
    default:
      fail(ErrorCode::invalid_argument, "{} is no kind of value", value.kind);
  }
}

KilnValue give(const Value& value) {
  const auto kind = static_cast<KilnValueKind>(value.kind());
  switch (value.kind()) {
    case ValueKind::none:
      break;
    case ValueKind::boolean:
      return kiln_boolean(value.as<bool>());
    case ValueKind::integer:
      return kiln_integer(value.as<std::int64_t>());
    case ValueKind::floating:
      return kiln_floating(value.as<double>());
    case ValueKind::device:
      return {kind, {.device = {value.as<DeviceId>().type, value.as<DeviceId>().ordinal}}};
    case ValueKind::handle:
      return {kind, {.handle = value.as<void*>()}};
    case ValueKind::string:
      return copy_of(kind, value.as<std::string_view>());
    case ValueKind::bytes:
      return copy_of(kind, value.as<Bytes>());
    case ValueKind::data_type:
      return copy_of(kind, value.as<ElementType>().name());
    case ValueKind::tensor:
      return kiln_object(make<KilnTensor>(value.as<Tensor>()).release());
    case ValueKind::field:
      return kiln_object(make<KilnField>(value.as<SparseField>()).release());
    case ValueKind::function:
      return kiln_object(make<KilnFunction>(value.as<Function>()).release());
    case ValueKind::module:
      return kiln_object(make<KilnModule>(value.as<Module>()).release());
  }
  return {};
}

Arguments::Arguments(const KilnValue* values, std::size_t count)
    : many_(count > few_.size() ? count : 0) {
  values_ = many_.empty() ? std::span<Value>(few_).first(count) : many_;
  std::size_t position = 0;
  for (const KilnValue& value : array(values, count, "arguments")) {
    try {
      values_[position] = borrow(value);
    } catch (const Error& error) {
      fail(error.code(), "argument {}: {}", position, error.what());
    }
    ++position;
  }
}

Argument element_of(const Value& value, const ElementType& type) {
  if (value.kind() == ValueKind::bytes) {
    if (value.as<Bytes>().size() != type.size()) {
      fail(ErrorCode::invalid_argument, "one {} has {} bytes, but was given {}", type.to_string(),
           type.size(), value.to_string());
    }
    return Argument::from_bytes(value.as<Bytes>().data(), type);
  }
  if (value.kind() == ValueKind::boolean) return value.as<bool>();
  if (value.kind() == ValueKind::integer) return value.as<std::int64_t>();
  return value.as<double>();
}

}  // namespace kiln::c

using namespace kiln::c;

KilnValue kiln_boolean(bool value) { return {KILN_VALUE_BOOLEAN, {.boolean = value}}; }

KilnValue kiln_integer(int64_t value) { return {KILN_VALUE_INTEGER, {.integer = value}}; }

KilnValue kiln_floating(double value) { return {KILN_VALUE_FLOATING, {.floating = value}}; }

KilnValue kiln_string(const char* text) {
  return text != nullptr ? text_value(KILN_VALUE_STRING, text, std::strlen(text)) : KilnValue{};
}

KilnValue kiln_bytes(const void* data, size_t size) {
  return text_value(KILN_VALUE_BYTES, data, size);
}

KilnValue kiln_data_type(const char* name) {
  return text_value(KILN_VALUE_DATA_TYPE, name, name != nullptr ? std::strlen(name) : 0);
}

// Any other handle is refused where it is used, as no tensor.
KilnValue kiln_object(void* handle) {
  if (handle == nullptr) return {};
  if (is<KilnField>(handle)) return {KILN_VALUE_FIELD, {.field = static_cast<KilnField*>(handle)}};
  if (is<KilnFunction>(handle))
    return {KILN_VALUE_FUNCTION, {.function = static_cast<KilnFunction*>(handle)}};
  if (is<KilnModule>(handle))
    return {KILN_VALUE_MODULE, {.module = static_cast<KilnModule*>(handle)}};
  return {KILN_VALUE_TENSOR, {.tensor = static_cast<KilnTensor*>(handle)}};
}

void kiln_value_release(KilnValue* value) {
  if (value == nullptr) return;
  if (value->kind >= KILN_VALUE_TENSOR) {
    kiln_release(value->as.handle);
  } else if (value->kind >= KILN_VALUE_STRING) {
    delete[] reinterpret_cast<const std::byte*>(value->as.text.data);
  }
  *value = {};
}

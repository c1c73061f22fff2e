#include "remote/protocol/items.hpp"

#include <charconv>

#include "core/launch/conversion.hpp"
#include "core/tensor/layout.hpp"
#include "core/tensor/type_codes.hpp"

namespace kiln::remote {
namespace {

constexpr std::string_view kCodeInfix = " (Kiln error ";

}  // namespace

std::uint64_t pointer_at(const std::vector<Item>& items, std::size_t position) {
  if (position < items.size() && std::holds_alternative<std::monostate>(items[position])) return 0;
  return item_at<Pointer>(items, position).id;
}

Value plain_value(const Item& item) {
  return std::visit(
      []<class T>(const T& held) -> Value {
        if constexpr (std::same_as<T, Pointer>) {
          return reinterpret_cast<void*>(static_cast<std::uintptr_t>(held.id));
        } else if constexpr (std::same_as<T, DLDataType>) {
          return detail::from_type_code(held);
        } else if constexpr (std::same_as<T, std::monostate>) {
          return {};
        } else if constexpr (detail::OneOf<T, WireTensor, Handle>) {
          fail(ErrorCode::invalid_argument, "a tensor or handle is out of place in a message");
        } else {
          return Value::borrow(held);
        }
      },
      item);
}

Item plain_item(const Value& value) {
  switch (value.kind()) {
    case ValueKind::none:
      return {};
    case ValueKind::boolean:
      return value.as<bool>();
    case ValueKind::integer:
      return value.as<std::int64_t>();
    case ValueKind::floating:
      return value.as<double>();
    case ValueKind::device:
      return value.as<DeviceId>();
    case ValueKind::handle:
      return Pointer{reinterpret_cast<std::uintptr_t>(value.as<void*>())};
    case ValueKind::string:
      return value.as<std::string_view>();
    case ValueKind::bytes:
      return value.as<Bytes>();
    case ValueKind::data_type:
      if (const std::optional<DLDataType> code = detail::to_type_code(value.as<ElementType>()))
        return *code;
      break;
    default:
      break;
  }
  fail(ErrorCode::unsupported, "{} cannot be sent to another process", value.to_string());
}

std::string exception_text(const Error& error) {
  return fmt::format("{}{}{})", error.what(), kCodeInfix, static_cast<int>(error.code()));
}

Error error_from(std::string_view text) {
  if (text.starts_with(kTimeoutPrefix))
    return {ErrorCode::device_lost, std::string(text.substr(kTimeoutPrefix.size()))};
  const std::size_t infix = text.rfind(kCodeInfix);
  int code = 0;
  if (infix != std::string_view::npos)
    std::from_chars(text.data() + infix + kCodeInfix.size(), text.data() + text.size(), code);
  if (code < 1 || code > static_cast<int>(ErrorCode::call_failed))
    return {ErrorCode::call_failed, std::string(text)};
  return {static_cast<ErrorCode>(code), std::string(text.substr(0, infix))};
}

Elements::Elements(const WireTensor& tensor) : shape(tensor.shape) {
  const ElementType type = detail::from_type_code(tensor.type);
  dtype = type.scalar;
  for (const std::int64_t lanes : type.shape) shape.push_back(lanes);
  bytes = detail::checked_bytes(shape, dtype);
}

WireTensor wire_tensor(const Tensor& tensor, std::uint64_t data, DeviceId device,
                       std::uint64_t offset) {
  const std::optional<DLDataType> type = detail::to_type_code({tensor.dtype()});
  if (!type || !tensor.is_contiguous()) {
    fail(ErrorCode::unsupported, "{} cannot be sent to another process, since {}",
         detail::describe(tensor), type ? "it is not row-major" : "it holds structs");
  }
  return {data, device, *type, tensor.shape(), offset};
}

}  // namespace kiln::remote

// Between the items of a message and Kiln's values and errors.
#pragma once

#include <kiln/tensor.hpp>

#include "remote/protocol/message.hpp"

namespace kiln::remote {

/// Throws invalid_argument unless the item is there, and is a T.
template <class T>
const T& item_at(const std::vector<Item>& items, std::size_t position) {
  const T* item = position < items.size() ? std::get_if<T>(&items[position]) : nullptr;
  if (item == nullptr)
    fail(ErrorCode::invalid_argument, "item {} of a message is missing, or of the wrong kind",
         position);
  return *item;
}

/// None serves as a null pointer.
std::uint64_t pointer_at(const std::vector<Item>& items, std::size_t position);

/// For every kind that is no tensor, function or module. The result refers to what `item` does.
Value plain_value(const Item& item);
/// The reverse. Throws unsupported for a field.
Item plain_item(const Value& value);

/// An exception's text carries the error's code, in a form that other clients can show as it is.
std::string exception_text(const Error& error);
Error error_from(std::string_view text);
/// TVM's client makes an error class of this beginning.
inline constexpr std::string_view kTimeoutPrefix = "RPCSessionTimeoutError: ";
/// A server's last word to a session that has passed its limit.
inline std::string timeout_text(double seconds) {
  return fmt::format("{}the session passed its time limit of {} s", kTimeoutPrefix, seconds);
}

/// The scalars of a tensor, with its lanes as a last axis.
struct Elements {
  explicit Elements(const WireTensor& tensor);

  DataType dtype;
  Shape shape;
  std::uint64_t bytes;
};

/// Throws unsupported for a tensor that is not row-major or holds structs.
WireTensor wire_tensor(const Tensor& tensor, std::uint64_t data, DeviceId device,
                       std::uint64_t offset);

}  // namespace kiln::remote

#include <array>
#include <cmath>
#include <cstring>
#include <kiln/module.hpp>
#include <kiln/value.hpp>

#include "core/launch/conversion.hpp"
#include "platform/fail.hpp"

namespace kiln {
namespace {

constexpr std::array kKindNames{"none",     "a bool",     "an integer", "a number",    "a device",
                                "a handle", "a string",   "bytes",      "a data type", "a tensor",
                                "a field",  "a function", "a module"};
constexpr std::size_t kShownCharacters = 40;

// Lets a value of a plain type allocate nothing.
constexpr auto kPlainTypes = [] {
  std::array<ElementType, 16> types{};
  for (std::uint32_t i = 0; i < types.size(); ++i) {
    types[i].scalar = DataType::scalar(static_cast<TypeKind>(i / 4), 1U << (i % 4));
  }
  return types;
}();

template <class T>
std::shared_ptr<const void> copy_of(const void* object) {
  return std::make_shared<const T>(*static_cast<const T*>(object));
}

}  // namespace

Value::Value(std::vector<std::byte> bytes) : kind_(ValueKind::bytes), word_(std::ssize(bytes)) {
  auto owner = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
  object_ = owner->data();
  owner_ = std::move(owner);
}

Value::Value(const DataType& type) : kind_(ValueKind::data_type) {
  const auto plain = std::ranges::find(kPlainTypes, type, &ElementType::scalar);
  if (plain == kPlainTypes.end()) owner_ = std::make_shared<const ElementType>(ElementType{type});
  object_ = owner_ ? owner_.get() : &*plain;
}

void Value::own() {
  is_borrowed_ = false;
  switch (kind_) {
    case ValueKind::string:
    case ValueKind::bytes: {
      const auto* first = static_cast<const char*>(object_);
      const auto text = std::make_shared<const std::string>(first, first + word_);
      owner_ = {text, text->data()};
      break;
    }
    case ValueKind::data_type:
      owner_ = copy_of<ElementType>(object_);
      break;
    case ValueKind::tensor:
      owner_ = copy_of<Tensor>(object_);
      break;
    case ValueKind::field:
      owner_ = copy_of<SparseField>(object_);
      break;
    case ValueKind::function:
      owner_ = copy_of<Function>(object_);
      break;
    case ValueKind::module:
      owner_ = copy_of<Module>(object_);
      break;
    default:
      return;
  }
  object_ = owner_.get();
}

std::string Value::to_string() const {
  switch (kind_) {
    case ValueKind::boolean:
      return detail::describe(as<bool>());
    case ValueKind::integer:
      return detail::describe(word_);
    case ValueKind::floating:
      return detail::describe(as<double>());
    case ValueKind::device:
      return fmt::format("device {} of type {}", as<DeviceId>().ordinal, as<DeviceId>().type);
    case ValueKind::string: {
      const std::string_view text = as<std::string_view>();
      return text.size() <= kShownCharacters ? fmt::format("the string '{}'", text)
                                             : fmt::format("a string of {} bytes", text.size());
    }
    case ValueKind::bytes:
      return fmt::format("{} bytes", word_);
    case ValueKind::data_type:
      return "the data type " + as<ElementType>().name();
    case ValueKind::tensor:
      return detail::describe(as<Tensor>());
    case ValueKind::field:
      return detail::describe(as<SparseField>());
    case ValueKind::module:
      return fmt::format("the module '{}'", as<Module>().name());
    default:
      return kKindNames[static_cast<std::size_t>(kind_)];
  }
}

void Value::check_fits_float() const {
  const auto number = std::bit_cast<double>(word_);
  if (std::isinf(static_cast<float>(number)) && !std::isinf(number)) {
    fail(ErrorCode::invalid_argument, "expected a number that float32 can hold, but was given {}",
         to_string());
  }
}

DataType Value::without_lanes() const {
  const auto& type = as<ElementType>();
  if (type.shape.rank() != 0) {
    fail(ErrorCode::invalid_argument, "expected a data type without lanes, but was given {}",
         type.name());
  }
  return type.scalar;
}

void Value::refuse_kind(ValueKind expected) const {
  fail(ErrorCode::invalid_argument, "expected {}, but was given {}",
       kKindNames[static_cast<std::size_t>(expected)], to_string());
}

void Value::refuse_range(std::int64_t least, std::uint64_t most) const {
  fail(ErrorCode::invalid_argument, "expected an integer from {} to {}, but was given {}", least,
       most, word_);
}

void Value::hold_as_bytes() {
  *this = bytes_of(word_);
  is_large_integer_ = true;
}

std::uint64_t Value::large_integer() const {
  std::uint64_t number = 0;
  if (word_ != sizeof number) refuse_kind(ValueKind::integer);
  std::memcpy(&number, object_, sizeof number);
  return number;
}

}  // namespace kiln

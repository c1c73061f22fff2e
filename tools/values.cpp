#include "tools/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <type_traits>

#include "tools/refuse.hpp"

namespace kiln::cli {
namespace {

// Calls `use` with a zero of the C++ type that `type` describes. Returns whether there is one.
template <class Use>
bool with_type(const DataType& type, const Use& use) {
  const auto any = [&](TypeKind kind, auto... zeros) {
    return type.kind == kind && ((type.size == sizeof(zeros) && (use(zeros), true)) || ...);
  };
  return any(TypeKind::boolean, false) || any(TypeKind::floating, 0.0F, 0.0) ||
         any(TypeKind::signed_int, std::int8_t{}, std::int16_t{}, 0, std::int64_t{}) ||
         any(TypeKind::unsigned_int, std::uint8_t{}, std::uint16_t{}, 0U, std::uint64_t{});
}

template <class T>
void append(std::vector<std::byte>& bytes, T value) {
  bytes.resize(bytes.size() + sizeof(T));
  std::memcpy(&bytes[bytes.size() - sizeof(T)], &value, sizeof(T));
}

std::string_view trim(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    items.push_back(trim(text.substr(begin, end - begin), " []()"));
    begin = end + 1;
  }
  return items;
}

template <class T>
T parse_scalar(std::string_view text, std::string_view type_name) {
  if constexpr (std::is_same_v<T, bool>) {
    if (text == "true" || text == "True" || text == "1") return true;
    if (text == "false" || text == "False" || text == "0") return false;
    refuse(ErrorCode::invalid_argument, "'{}' is not true or false", text);
  } else {
    // By way of double, as a literal in a host program and a --specialize value go.
    std::conditional_t<std::is_floating_point_v<T>, double, T> value{};
    const char* last = text.data() + text.size();
    const bool plus = text.starts_with('+') && !text.starts_with("+-");
    const auto [end, error] = std::from_chars(text.data() + int{plus}, last, value);
    if (error != std::errc{} || end != last ||
        std::isinf(static_cast<T>(value)) != std::isinf(value)) {
      refuse(ErrorCode::invalid_argument, "'{}' is not a number that {} can hold", text, type_name);
    }
    return static_cast<T>(value);
  }
}

double half_to_double(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1f;
  const int fraction = bits & 0x3ff;
  double magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25);
  if (exponent == 0x1f) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::string format_scalar(std::span<const std::byte> bytes, const DataType& type) {
  const auto load = [&](auto value) {
    std::memcpy(&value, bytes.data(), sizeof(value));
    return value;
  };
  std::string text;
  if (with_type(type, [&](auto zero) { text = fmt::format("{}", load(zero)); })) return text;
  if (type.kind == TypeKind::floating) {
    return fmt::format("{}", half_to_double(load(std::uint16_t{})));
  }
  for (const std::byte byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned>(byte));
  return text;
}

void format_axis(const Array& array, int axis, std::size_t& offset, std::string& text) {
  if (axis == array.shape.rank()) {
    text += format_scalar(std::span(array.bytes).subspan(offset, array.dtype.size), array.dtype);
    offset += array.dtype.size;
    return;
  }
  text += '[';
  for (std::int64_t index = 0; index < array.shape[axis]; ++index) {
    if (index > 0) text += ", ";
    format_axis(array, axis + 1, offset, text);
  }
  text += ']';
}

}  // namespace

Array parse_value(std::string_view text, const ElementType& type) {
  const std::vector<std::string_view> items = split_list(text);
  Array array{type.scalar, type.shape, {}};
  const bool typed = with_type(type.scalar, [&]<class T>(T) {
    if (std::ssize(items) != type.shape.count()) {
      refuse(ErrorCode::invalid_argument, "{} takes {} value{}, and '{}' has {}", type.to_string(),
             type.shape.count(), type.shape.count() == 1 ? "" : "s between commas", text,
             items.size());
    }
    for (const std::string_view item : items) {
      append(array.bytes, parse_scalar<T>(item, type.scalar.to_string()));
    }
  });
  if (!typed)
    refuse(ErrorCode::invalid_argument, "a {} must come from a .npy file", type.to_string());
  return array;
}

Array identity_of(ParameterKind reduction, const ElementType& type) {
  Array array{type.scalar, type.shape, {}};
  const bool typed = with_type(type.scalar, [&]<class T>(T value) {
    using Limits = std::numeric_limits<T>;
    if (reduction != ParameterKind::sum) {
      const bool min = reduction == ParameterKind::min;
      if constexpr (Limits::has_infinity) {
        value = min ? Limits::infinity() : -Limits::infinity();
      } else {
        value = min ? Limits::max() : Limits::min();
      }
    }
    while (array.bytes.size() < type.size()) append(array.bytes, value);
  });
  if (!typed)
    refuse(ErrorCode::invalid_argument, "a {} must come from a .npy file", type.to_string());
  return array;
}

std::string format_array(const Array& array) {
  if (array.bytes.empty()) return "[]";
  std::string text;
  std::size_t offset = 0;
  format_axis(array, 0, offset, text);
  return text;
}

Shape parse_shape(std::string_view text) {
  Shape shape;
  for (const std::string_view item : split_list(text)) {
    shape.push_back(parse_scalar<std::int64_t>(item, "int64"));
  }
  return shape;
}

Range parse_range(std::string_view text) {
  Shape begin;
  Shape end;
  for (const std::string_view item : split_list(text)) {
    const std::size_t colon = item.find(':');
    const bool from_zero = colon == std::string_view::npos;
    begin.push_back(from_zero ? 0 : parse_scalar<std::int64_t>(item.substr(0, colon), "int64"));
    end.push_back(parse_scalar<std::int64_t>(from_zero ? item : item.substr(colon + 1), "int64"));
  }
  return {begin, end};
}

}  // namespace kiln::cli

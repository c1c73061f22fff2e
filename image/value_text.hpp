// Numbers, shapes and ranges as they are typed. Errors give the reason alone.
//
// It is all inline, so that programs outside the library can read the same syntax.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <kiln/error.hpp>
#include <kiln/signature.hpp>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "platform/numbers.hpp"

namespace kiln::value_text {

/// Calls `use` with a zero of the C++ type that `type` describes. Returns whether there is one.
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

inline std::string_view trim(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

inline std::vector<std::string_view> split_list(std::string_view text) {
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
    throw Error(ErrorCode::invalid_argument, fmt::format("'{}' is not true or false", text));
  } else {
    // By way of double, as a literal in a host program and a --specialize value go.
    std::conditional_t<std::is_floating_point_v<T>, double, T> value{};
    const char* last = text.data() + text.size();
    const bool plus = text.starts_with('+') && !text.starts_with("+-");
    const auto [end, error] = platform::from_chars(text.data() + int{plus}, last, value);
    if (error != std::errc{} || end != last ||
        std::isinf(static_cast<T>(value)) != std::isinf(value)) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("'{}' is not a number that {} can hold", text, type_name));
    }
    return static_cast<T>(value);
  }
}

/// Reads "2", "true" or "1,2,3", with or without brackets. A number must fit its type. The result
/// is empty for a type that has no text, such as a struct.
inline std::vector<std::byte> parse_value(std::string_view text, const ElementType& type) {
  const std::vector<std::string_view> items = split_list(text);
  std::vector<std::byte> bytes;
  with_type(type.scalar, [&]<class T>(T) {
    const std::int64_t count = type.shape.count();
    if (std::ssize(items) != count) {
      throw Error(ErrorCode::invalid_argument,
                  fmt::format("{} takes {} value{}, and '{}' has {}", type.to_string(), count,
                              count == 1 ? "" : "s between commas", text, items.size()));
    }
    for (const std::string_view item : items) {
      append(bytes, parse_scalar<T>(item, type.scalar.to_string()));
    }
  });
  return bytes;
}

/// What a Sum, Min or Max starts from. Empty for a type that has no text.
inline std::vector<std::byte> identity_of(ParameterKind reduction, const ElementType& type) {
  std::vector<std::byte> bytes;
  with_type(type.scalar, [&]<class T>(T value) {
    using Limits = std::numeric_limits<T>;
    if (reduction != ParameterKind::sum) {
      const bool min = reduction == ParameterKind::min;
      if constexpr (Limits::has_infinity) {
        value = min ? Limits::infinity() : -Limits::infinity();
      } else {
        value = min ? Limits::max() : Limits::min();
      }
    }
    while (bytes.size() < type.size()) append(bytes, value);
  });
  return bytes;
}

/// Reads "512,512".
inline Shape parse_shape(std::string_view text) {
  Shape shape;
  for (const std::string_view item : split_list(text)) {
    shape.push_back(parse_scalar<std::int64_t>(item, "int64"));
  }
  return shape;
}

/// Reads END or BEGIN:END for each axis, as in "512,2:510".
inline std::pair<Shape, Shape> parse_range(std::string_view text) {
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

}  // namespace kiln::value_text

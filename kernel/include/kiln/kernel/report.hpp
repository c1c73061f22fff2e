// KILN_ASSERT and KILN_PRINT.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/kernel/abi.hpp>
#include <kiln/kernel/check.hpp>
#include <kiln/kernel/const.hpp>
#include <kiln/kernel/index.hpp>
#include <kiln/kernel/mat.hpp>
#include <kiln/kernel/vec.hpp>
#include <kiln/kernel/view.hpp>
#include <type_traits>
#include <utility>

/// KILN_ASSERT(condition) or KILN_ASSERT(condition, "format {}", values...).
/// If the condition is false, ends the work item and fails the launch. It is never compiled out.
#define KILN_ASSERT(condition, ...)                                          \
  do {                                                                       \
    if (!(condition)) {                                                      \
      ::kiln::kernel_detail::fail_item(                                      \
          KILN_DETAIL_MESSAGE##__VA_OPT__(_GIVEN)(#condition, __VA_ARGS__)); \
    }                                                                        \
  } while (false)

/// KILN_PRINT("format {}", values...) writes one line, which the host shows at its next wait.
#define KILN_PRINT(...) ::kiln::kernel_detail::print_line("" __VA_ARGS__)

#define KILN_DETAIL_MESSAGE(text, ...) \
  ::kiln::kernel_detail::kLiteralFormat<"assertion failed: " text>.chars
#define KILN_DETAIL_MESSAGE_GIVEN(text, ...) "" __VA_ARGS__

namespace kiln::kernel_detail {

/// A format that prints some text as it is, by doubling its braces.
template <std::size_t N>
struct LiteralFormat {
  constexpr LiteralFormat(const char (&text)[N]) {
    char* out = chars;
    for (const char c : text) {
      if (c == '{' || c == '}') *out++ = c;
      *out++ = c;
    }
  }

  char chars[2 * N] = {};
};

template <LiteralFormat Format>
inline constexpr auto kLiteralFormat = Format;

/// A letter for each word of a report, with brackets around lists.
template <char... Letters>
struct Kinds {
  static constexpr char kText[] = {Letters..., '\0'};
  static constexpr int kWords = (0 + ... + (Letters != '[' && Letters != ']' ? 1 : 0));

  template <char... More>
  constexpr Kinds<Letters..., More...> operator+(Kinds<More...> /*more*/) const {
    return {};
  }
};

template <int Count, class Element>
constexpr auto repeat(Element element) {
  if constexpr (Count == 1) {
    return element;
  } else {
    return element + repeat<Count - 1>(element);
  }
}

template <int Count, class Element>
constexpr auto list_of(Element element) {
  return Kinds<'['>() + repeat<Count>(element) + Kinds<']'>();
}

// Each encode() appends a value's words, and returns their kinds.

template <class T>
auto encode(const T& value, std::uint64_t*& out) {
  if constexpr (std::is_enum_v<T>) {
    return encode(static_cast<std::underlying_type_t<T>>(value), out);
  } else if constexpr (std::is_same_v<T, float>) {
    *out++ = __builtin_bit_cast(std::uint32_t, value);
    return Kinds<'f'>();
  } else if constexpr (std::is_same_v<T, double>) {
    *out++ = __builtin_bit_cast(std::uint64_t, value);
    return Kinds<'d'>();
  } else {
    static_assert(
        std::is_integral_v<T>,
        "a kernel reports numbers, bools, enums, Const, Index, Vec, Mat and rank-0 views");
    *out++ = static_cast<std::uint64_t>(+value);
    constexpr char kInteger = std::is_signed_v<T> ? 'i' : 'u';
    return Kinds<(std::is_same_v<T, bool> ? 'b' : kInteger)>();
  }
}

template <class T>
auto encode(const Const<T>& value, std::uint64_t*& out) {
  return encode(value.value, out);
}

template <class T, int N>
auto encode(const Vec<T, N>& value, std::uint64_t*& out) {
  for (const T& element : value.v) encode(element, out);
  return list_of<N>(decltype(encode(value.v[0], out))());
}

template <class T, int R, int C>
auto encode(const Mat<T, R, C>& value, std::uint64_t*& out) {
  for (const Vec<T, C>& row : value.rows) encode(row, out);
  return list_of<R>(decltype(encode(value.rows[0], out))());
}

template <int N>
auto encode(const Index<N>& value, std::uint64_t*& out) {
  if constexpr (N == 1) {
    return encode(value.v[0], out);
  } else {
    return encode(value.template cast<std::int64_t>(), out);
  }
}

template <class T>
auto encode(const View<T, 0>& value, std::uint64_t*& out) {
  return encode(*value, out);
}

/// The words of some values.
template <class... T>
struct Report {
  using Layout =
      decltype((Kinds<>() + ... +
                kernel_detail::encode(std::declval<const T&>(), std::declval<std::uint64_t*&>())));
  static_assert(Layout::kWords <= device_abi::kMaxReportWords,
                "one KILN_ASSERT or KILN_PRINT carries at most 32 numbers");

  explicit Report(const T&... values) {
    [[maybe_unused]] std::uint64_t* out = words;
    (kernel_detail::encode(values, out), ...);
  }

  std::uint64_t words[Layout::kWords == 0 ? 1 : Layout::kWords] = {};
};

template <class... T>
[[noreturn]] void fail_item(const char* format, const T&... values) {
  fail_with_words(format, Report<T...>::Layout::kText, Report<T...>(values...).words);
}

template <class... T>
void print_line(const char* format, const T&... values) {
  print_words(format, Report<T...>::Layout::kText, Report<T...>(values...).words);
}

}  // namespace kiln::kernel_detail

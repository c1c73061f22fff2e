// How a kernel reaches the result buffer, and the bounds checks built on that.
#pragma once

#include <cstdint>

#ifndef KILN_BOUNDS_CHECKS
#define KILN_BOUNDS_CHECKS 1
#endif

#ifdef __KILN_DEVICE__

// The compiler replaces each call. `format` and `kinds` must be constants after inlining.
extern "C" [[noreturn]] void __kiln_fail(const char* format, const char* kinds,
                                         const std::uint64_t* words);
extern "C" void __kiln_print(const char* format, const char* kinds, const std::uint64_t* words);

namespace kiln::kernel_detail {

[[noreturn]] inline void fail_with_words(const char* format, const char* kinds,
                                         const std::uint64_t* words) {
  __kiln_fail(format, kinds, words);
}
inline void print_words(const char* format, const char* kinds, const std::uint64_t* words) {
  __kiln_print(format, kinds, words);
}

}  // namespace kiln::kernel_detail

#else
#include <kiln/kernel/host_report.hpp>
#endif

namespace kiln::kernel_detail {

[[noreturn]] inline void fail_subscript(const char* format, std::uint64_t index,
                                        std::uint64_t size) {
  const std::uint64_t words[] = {index, size};
  fail_with_words(format, "ii", words);
}

/// Returns `index`, which with bounds checks on must lie in [0, size). `format` has two fields.
constexpr std::int64_t checked(std::int64_t index, std::uint64_t size, const char* format) {
  if (KILN_BOUNDS_CHECKS != 0 && static_cast<std::uint64_t>(index) >= size) {
    fail_subscript(format, static_cast<std::uint64_t>(index), size);
  }
  return index;
}

}  // namespace kiln::kernel_detail

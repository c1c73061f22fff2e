// Compares Kiln's own declarations of a driver with the vendor's.
#pragma once

#include <gtest/gtest.h>

#include <type_traits>

namespace kiln::gpu_test {

/// A type as Kiln declares it, where enumerations are ints. A test may add structs.
template <class T>
struct Declared {
  using Type = T;
};
template <class T>
  requires std::is_enum_v<T> && (sizeof(T) == sizeof(int))
struct Declared<T> {
  using Type = int;
};
template <class T>
struct Declared<T*> {
  using Type = typename Declared<T>::Type*;
};
template <class Result, class... Parameters>
struct Declared<Result(Parameters...)> {
  using Type = typename Declared<Result>::Type(typename Declared<Parameters>::Type...);
};

template <class Ours, class Theirs>
inline constexpr bool kDeclares = std::is_same_v<Ours, typename Declared<Theirs>::Type>;

}  // namespace kiln::gpu_test

// Parameters that the JIT folds into the code.
#pragma once

#include <type_traits>

namespace kiln {

/// A parameter for whose every value the kernel may be compiled anew. It converts to its value,
/// but is no constant expression.
template <class T>
struct Const {
  static_assert(std::is_arithmetic_v<T> || std::is_enum_v<T>,
                "Const holds a number, a bool or an enum");

  constexpr operator T() const { return value; }

  T value;
};

}  // namespace kiln

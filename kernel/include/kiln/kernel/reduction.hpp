// Parameters that combine a value from every work item into a rank-0 tensor.
#pragma once

#include <cmath>
#include <kiln/kernel/mat.hpp>
#include <kiln/kernel/vec.hpp>
#include <type_traits>

namespace kiln {
namespace kernel_detail {

struct Add {
  template <class T>
  static T apply(T a, T b) {
#ifdef __KILN_DEVICE__
// The order of a sum is unspecified, which lets it use vector instructions.
#pragma clang fp reassociate(on)
#endif
    return static_cast<T>(a + b);
  }
};

/// The lesser or greater number. NaN is ignored and -0 is below +0, so order never matters.
template <bool Least>
struct Extreme {
  template <class T>
  static T apply(T a, T b) {
#ifdef __KILN_DEVICE__
    if constexpr (std::is_same_v<T, float>) {
      return Least ? __builtin_fminimum_numf(a, b) : __builtin_fmaximum_numf(a, b);
    } else if constexpr (std::is_same_v<T, double>) {
      return Least ? __builtin_fminimum_num(a, b) : __builtin_fmaximum_num(a, b);
    }
#else
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(a) || (a == b && std::signbit(b) == Least)) return b;
    }
#endif
    return (Least ? b < a : a < b) ? b : a;
  }
};

template <class Operation, class T>
void combine(T& into, const T& value) {
  static_assert(std::is_arithmetic_v<T>, "a reduction takes a number, or a Vec or Mat of numbers");
  into = Operation::apply(into, value);
}

template <class Operation, class T, int N>
void combine(Vec<T, N>& into, const Vec<T, N>& value) {
  for (int i = 0; i < N; ++i) kernel_detail::combine<Operation>(into.v[i], value.v[i]);
}

template <class Operation, class T, int R, int C>
void combine(Mat<T, R, C>& into, const Mat<T, R, C>& value) {
  for (int r = 0; r < R; ++r) kernel_detail::combine<Operation>(into.rows[r], value.rows[r]);
}

}  // namespace kernel_detail

/// Adds to what the tensor holds, in an unspecified order. A kernel cannot read it.
template <class T>
class Sum {
 public:
  constexpr explicit Sum(T* accumulator) : accumulator_(accumulator) {}

  void combine(T value) const { kernel_detail::combine<kernel_detail::Add>(*accumulator_, value); }
  void operator+=(T value) const { combine(value); }

 private:
  T* accumulator_;
};

/// Keeps the least of what the tensor holds and each value, element by element. NaN is ignored.
template <class T>
class Min {
 public:
  constexpr explicit Min(T* accumulator) : accumulator_(accumulator) {}

  void combine(T value) const {
    kernel_detail::combine<kernel_detail::Extreme<true>>(*accumulator_, value);
  }

 private:
  T* accumulator_;
};

/// Keeps the greatest of what the tensor holds and each value, element by element. NaN is ignored.
template <class T>
class Max {
 public:
  constexpr explicit Max(T* accumulator) : accumulator_(accumulator) {}

  void combine(T value) const {
    kernel_detail::combine<kernel_detail::Extreme<false>>(*accumulator_, value);
  }

 private:
  T* accumulator_;
};

}  // namespace kiln

// What counts as a number in the kernel headers' signatures.
#pragma once

#include <type_traits>
#include <utility>

namespace kiln::kernel_detail {

/// The number that a value stands for. Unary plus unwraps Const, Index<1> and rank-0 views.
template <class T>
using Promoted = decltype(+std::declval<const T&>());

template <class T>
concept NumberLike = std::is_arithmetic_v<Promoted<T>>;

template <class T>
concept IntegerLike = std::is_integral_v<Promoted<T>>;

/// A value that may become a T unasked. A fraction never silently becomes an integer.
template <class From, class T>
concept ScalarFor = IntegerLike<From> || (NumberLike<From> && std::is_floating_point_v<T>);

/// Two different types whose common type keeps the sign of both.
template <class A, class B>
concept Mixable = !std::is_same_v<A, B> && NumberLike<A> && NumberLike<B> &&
                  (std::is_signed_v<decltype(Promoted<A>() + Promoted<B>())> ||
                   (std::is_unsigned_v<Promoted<A>> && std::is_unsigned_v<Promoted<B>>));

}  // namespace kiln::kernel_detail

// Describes host types by their layout, which is how they are matched with a kernel's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/data_type.hpp>
#include <type_traits>
#include <utility>

namespace kiln {

template <class T, int N>
struct Vec;
template <class T, int R, int C>
struct Mat;

namespace detail {

template <class T>
concept Scalar = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8;

template <class T>
struct Axes {};
template <class T, int N>
struct Axes<Vec<T, N>> {
  using Part = T;
  static constexpr Shape kShape{N};
};
template <class T, int R, int C>
struct Axes<Mat<T, R, C>> {
  using Part = T;
  static constexpr Shape kShape{R, C};
};

template <class T>
concept ScalarGrid = Scalar<typename Axes<T>::Part>;

template <Scalar T>
constexpr DataType scalar_type() {
  if constexpr (std::is_enum_v<T>) {
    return scalar_type<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return DataType::scalar(TypeKind::boolean, 1);
  } else if constexpr (std::is_floating_point_v<T>) {
    return DataType::scalar(TypeKind::floating, sizeof(T));
  } else if constexpr (std::is_signed_v<T> || std::is_same_v<T, char>) {
    return DataType::scalar(TypeKind::signed_int, sizeof(T));
  } else {
    return DataType::scalar(TypeKind::unsigned_int, sizeof(T));
  }
}

struct MemberTally {
  std::uint64_t members = 0;
  std::size_t bytes = 0;
  bool has_union = false;

  constexpr void add(DataType scalar, std::size_t total_bytes) {
    for (std::size_t done = 0; done < total_bytes; done += scalar.size) {
      members = detail::add_member(members, scalar);
    }
    bytes += total_bytes;
  }
};

/// Initialises one member of an aggregate and notes its type. Brace elision carries a list of
/// probes into arrays and nested aggregates; a member that is neither makes the list ill-formed.
struct MemberProbe {
  MemberTally* tally;

  template <Scalar T>
  constexpr operator T() const {
    tally->add(scalar_type<T>(), sizeof(T));
    return T{};
  }
  template <ScalarGrid T>
  constexpr operator T() const {
    tally->add(scalar_type<typename Axes<T>::Part>(), sizeof(T));
    return T{};
  }
  // Not deleted like the rest, since Clang would then go on to the union's first member.
  template <class T>
    requires(std::is_union_v<T> && std::is_aggregate_v<T>)
  constexpr operator T() const {
    tally->has_union = true;
    return T{};
  }
  template <class T>
    requires(!Scalar<T> && !ScalarGrid<T> && !std::is_aggregate_v<T>)
  operator T() const = delete;
};

template <std::size_t>
using NthProbe = MemberProbe;

/// Structs with more members than this are matched by size and alignment alone.
inline constexpr std::size_t kMaxProbes = 128;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wconversion"

template <class T, std::size_t... I>
constexpr bool takes_probes(std::index_sequence<I...> /*probes*/) {
  return requires { T{NthProbe<I>{}...}; };
}

template <class T, std::size_t Low = 0, std::size_t High = kMaxProbes>
constexpr std::size_t count_probes() {
  constexpr std::size_t kMiddle = (Low + High + 1) / 2;
  if constexpr (Low == High) {
    return Low;
  } else if constexpr (takes_probes<T>(std::make_index_sequence<kMiddle>{})) {
    return count_probes<T, kMiddle, High>();
  } else {
    return count_probes<T, Low, kMiddle - 1>();
  }
}

template <class T, std::size_t... I>
constexpr std::uint64_t fold_members(std::index_sequence<I...> /*probes*/) {
  // Room for one more initialiser means a member that no probe reached.
  if constexpr (sizeof...(I) == 0 || sizeof...(I) == kMaxProbes ||
                requires { T{NthProbe<I>{}..., {}}; }) {
    return 0;
  } else {
    MemberTally tally;
    [[maybe_unused]] const T probed{NthProbe<I>{&tally}...};
    const bool has_bit_fields = tally.bytes > sizeof(T);
    return has_bit_fields || tally.has_union ? 0 : tally.members;
  }
}

#pragma GCC diagnostic pop

template <class T>
constexpr std::uint64_t members_of() {
  if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T> && requires { T{}; }) {
    return fold_members<T>(std::make_index_sequence<count_probes<T>()>{});
  } else {
    return 0;
  }
}

}  // namespace detail

/// What tensors hold and kernels take by value: a number, bool, enum, Vec, Mat or plain struct.
template <class T>
concept Element = detail::Scalar<T> ||
                  ((std::is_class_v<T> || std::is_union_v<T>) && std::is_trivially_copyable_v<T>);

/// The layout of T. A struct's members are listed where it is an aggregate of numbers, Vecs, Mats,
/// arrays and other such aggregates.
template <Element T>
constexpr ElementType type_of() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (detail::Scalar<Plain>) {
    return {detail::scalar_type<Plain>(), {}};
  } else if constexpr (detail::ScalarGrid<Plain>) {
    using Axes = detail::Axes<Plain>;
    return {detail::scalar_type<typename Axes::Part>(), Axes::kShape};
  } else {
    return {{TypeKind::structure, sizeof(Plain), alignof(Plain), detail::members_of<Plain>()}, {}};
  }
}

namespace detail {

template <Element T>
inline constexpr ElementType kTypeOf = type_of<T>();

}  // namespace detail
}  // namespace kiln

// What a launch takes: tensors, fields, values, and packs of them.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <kiln/data_type.hpp>
#include <kiln/type_of.hpp>
#include <span>
#include <tuple>
#include <type_traits>

namespace kiln {

class SparseField;
class Tensor;
template <class... Members>
class Pack;

/// One argument with its type erased. It holds a number, bool or enum by value, and only refers to
/// anything else, which must outlive the call that it is passed to.
class Argument {
 public:
  /// Which of the accessors below gives its value.
  enum class Kind : std::uint8_t {
    signed_int,
    unsigned_int,
    floating,
    boolean,
    bytes,
    tensor,
    pack,
    field,
  };

  template <detail::Scalar T>
  Argument(T value) {
    constexpr TypeKind kKind = detail::scalar_type<T>().kind;
    if constexpr (kKind == TypeKind::floating) {
      kind_ = Kind::floating;
      floating_ = static_cast<double>(value);
    } else {
      kind_ = kKind == TypeKind::boolean      ? Kind::boolean
              : kKind == TypeKind::signed_int ? Kind::signed_int
                                              : Kind::unsigned_int;
      using Exact = std::conditional_t<std::is_same_v<T, char>, signed char, T>;
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number, and keeps its sign.
      integer_ = static_cast<std::uint64_t>(static_cast<Exact>(value));
    }
  }

  /// A Vec, Mat or plain struct.
  template <class T>
    requires(!std::same_as<T, Argument> && !detail::Scalar<T> && Element<T> &&
             !std::is_convertible_v<const T&, std::span<const Argument>>)
  Argument(const T& value) : kind_(Kind::bytes), object_(&value), type_(&detail::kTypeOf<T>) {}

  Argument(const Tensor& tensor) : kind_(Kind::tensor), object_(&tensor) {}
  Argument(const SparseField& field) : kind_(Kind::field), object_(&field) {}

  template <class... Members>
  Argument(const Pack<Members...>& pack) : Argument(from_members(pack.members())) {}

  /// A value whose type is known only at run time. It refers to both `bytes` and `type`.
  static Argument from_bytes(const void* bytes, const ElementType& type) {
    Argument argument(Kind::bytes, bytes);
    argument.type_ = &type;
    return argument;
  }
  static Argument from_bytes(const void* bytes, ElementType&& type) = delete;

  /// A pack whose length is known only at run time.
  static Argument from_members(std::span<const Argument> members) {
    Argument argument(Kind::pack, members.data());
    argument.integer_ = members.size();
    return argument;
  }

  Kind kind() const { return kind_; }

  // Each of these is for one kind only.
  std::int64_t signed_int() const { return static_cast<std::int64_t>(integer_); }
  std::uint64_t unsigned_int() const { return integer_; }
  double floating() const { return floating_; }
  bool boolean() const { return integer_ != 0; }
  const void* bytes() const { return object_; }
  const ElementType& bytes_type() const { return *type_; }
  const Tensor& tensor() const { return *static_cast<const Tensor*>(object_); }
  const SparseField& field() const { return *static_cast<const SparseField*>(object_); }
  std::span<const Argument> members() const {
    return {static_cast<const Argument*>(object_), static_cast<std::size_t>(integer_)};
  }

 private:
  Argument(Kind kind, const void* object) : kind_(kind), object_(object) {}

  Kind kind_;
  const void* object_ = nullptr;
  union {
    std::uint64_t integer_ = 0;
    double floating_;
    const ElementType* type_;
  };
};

/// Anything that can be passed to a kernel.
template <class T>
concept Passable = std::convertible_to<const T&, Argument>;

/// The argument for a struct or array of views. It holds copies of its members, so it can be kept.
template <class... Members>
class Pack {
 public:
  explicit Pack(const Members&... members) : values_(members...), members_(erase()) {}
  Pack(const Pack& other) : values_(other.values_), members_(erase()) {}
  Pack& operator=(const Pack& other) {
    if (this != &other) {
      values_ = other.values_;
      members_ = erase();
    }
    return *this;
  }
  ~Pack() = default;

  std::span<const Argument> members() const { return members_; }

 private:
  using Erased = std::array<Argument, sizeof...(Members)>;

  Erased erase() const {
    return std::apply([](const Members&... values) { return Erased{Argument(values)...}; },
                      values_);
  }

  std::tuple<Members...> values_;
  Erased members_;
};

/// Takes a struct's members in the order of their declaration. Packs nest.
template <Passable... Members>
Pack<Members...> pack(const Members&... members) {
  return Pack<Members...>(members...);
}

}  // namespace kiln

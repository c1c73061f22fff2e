// What packed functions take and return.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <kiln/data_type.hpp>
#include <kiln/export.hpp>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kiln {

class Function;
class Module;
class SparseField;
class Tensor;

/// The numbers never change.
enum class ValueKind : std::uint8_t {
  none = 0,
  boolean = 1,
  integer = 2,
  floating = 3,
  device = 4,
  handle = 5,  ///< A pointer that Kiln passes on and never follows.
  string = 6,
  bytes = 7,
  data_type = 8,
  tensor = 9,
  field = 10,
  function = 11,
  module = 12,
};

/// A device as DLPack names it: DeviceInfo::dlpack_type, and its number.
struct DeviceId {
  std::int32_t type = 1;
  std::int32_t ordinal = 0;

  friend constexpr bool operator==(const DeviceId&, const DeviceId&) = default;
};

/// Bytes that belong to someone else.
using Bytes = std::span<const std::byte>;

namespace detail {

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

template <class T>
concept ValueObject = OneOf<T, ElementType, Tensor, SparseField, Function, Module>;

template <class T>
constexpr ValueKind value_kind() {
  if constexpr (std::same_as<T, bool>)
    return ValueKind::boolean;
  else if constexpr (std::integral<T> || std::is_enum_v<T>)
    return ValueKind::integer;
  else if constexpr (std::floating_point<T>)
    return ValueKind::floating;
  else if constexpr (std::same_as<T, DeviceId>)
    return ValueKind::device;
  else if constexpr (std::same_as<T, void*>)
    return ValueKind::handle;
  else if constexpr (OneOf<T, std::string, std::string_view>)
    return ValueKind::string;
  else if constexpr (OneOf<T, Bytes, std::vector<std::byte>>)
    return ValueKind::bytes;
  else if constexpr (OneOf<T, DataType, ElementType>)
    return ValueKind::data_type;
  else if constexpr (std::same_as<T, Tensor>)
    return ValueKind::tensor;
  else if constexpr (std::same_as<T, SparseField>)
    return ValueKind::field;
  else if constexpr (std::same_as<T, Function>)
    return ValueKind::function;
  else {
    static_assert(std::same_as<T, Module>, "a Value cannot hold this type");
    return ValueKind::module;
  }
}

}  // namespace detail

/// One value of any ValueKind. It keeps what it holds alive, unless borrow() made it.
class KILN_API Value {
 public:
  Value() = default;
  Value(std::nullptr_t) {}

  /// An integer above 2^63 - 1 is held as its 8 bytes; see is_large_integer().
  template <class T>
    requires(std::is_arithmetic_v<T> || std::is_enum_v<T>)
  Value(T number) : kind_(detail::value_kind<T>()) {
    if constexpr (std::floating_point<T>) {
      word_ = std::bit_cast<std::int64_t>(static_cast<double>(number));
    } else {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number, and keeps its sign.
      word_ = static_cast<std::int64_t>(number);
      if (std::is_unsigned_v<IntegerOf<T>> && word_ < 0) hold_as_bytes();
    }
  }
  Value(DeviceId device) : kind_(ValueKind::device), word_(std::bit_cast<std::int64_t>(device)) {}
  template <std::same_as<void> Void>
  Value(Void* handle) : kind_(ValueKind::handle), object_(handle) {}

  Value(const char* text) : Value(borrow(text)) { own(); }
  Value(std::string_view text) : Value(borrow(text)) { own(); }
  Value(const std::string& text) : Value(borrow(text)) { own(); }
  Value(Bytes bytes) : Value(borrow(bytes)) { own(); }
  Value(std::vector<std::byte> bytes);
  Value(const DataType& type);
  /// An empty handle gives none.
  template <detail::ValueObject T>
  Value(const T& object) : Value(borrow(object)) {
    own();
  }

  /// The bytes of a Vec, Mat or struct, as a kernel takes one.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  static Value bytes_of(const T& object) {
    return Bytes(std::as_bytes(std::span(&object, 1)));
  }

  /// A value that only refers to `value`, and so allocates nothing. A copy of it is an owner again.
  template <class T>
  static Value borrow(const T& value) {
    if constexpr (std::same_as<T, Value>) {
      Value same;
      same.kind_ = value.kind_;
      same.is_borrowed_ = value.kind_ >= ValueKind::string;
      same.is_large_integer_ = value.is_large_integer_;
      same.word_ = value.word_;
      same.object_ = value.object_;
      return same;
    } else if constexpr (detail::ValueObject<T>) {
      if constexpr (!std::same_as<T, ElementType>) {
        if (!value) return {};
      }
      return {detail::value_kind<T>(), &value, 0};
    } else if constexpr (!std::is_null_pointer_v<T> &&
                         std::convertible_to<const T&, std::string_view>) {
      if constexpr (std::is_pointer_v<T>) {
        if (value == nullptr) return {};
      }
      const std::string_view text = value;
      return {ValueKind::string, text.data(), text.size()};
    } else if constexpr (std::convertible_to<const T&, Bytes>) {
      const Bytes bytes = value;
      return {ValueKind::bytes, bytes.data(), bytes.size()};
    } else {
      return value;
    }
  }

  Value(const Value& other)
      : kind_(other.kind_),
        is_borrowed_(other.is_borrowed_),
        is_large_integer_(other.is_large_integer_),
        word_(other.word_),
        object_(other.object_),
        owner_(other.owner_) {
    if (is_borrowed_) own();
  }
  /// Leaves `other` as none.
  Value(Value&& other) noexcept { swap(other); }
  Value& operator=(Value other) noexcept {
    swap(other);
    return *this;
  }
  ~Value() = default;

  ValueKind kind() const { return kind_; }
  bool is_none() const { return kind_ == ValueKind::none; }
  /// Whether these bytes were made from an integer, and so convert as a number. The C API and RPC
  /// pass on only the bytes.
  bool is_large_integer() const { return is_large_integer_; }

  /// The value as a T, or throws invalid_argument. An integer converts to any number that can hold
  /// it, 0 and 1 to a bool, and none to a null handle. A std::string_view, Bytes or reference lasts
  /// as long as this value does.
  template <class T>
  decltype(auto) as() const {
    if constexpr (std::same_as<T, Value>) {
      return *this;
    } else if constexpr (std::floating_point<T>) {
      if (kind_ == ValueKind::integer) return static_cast<T>(word_);
      if (is_large_integer_) return static_cast<T>(large_integer());
      expect(ValueKind::floating);
      if constexpr (sizeof(T) < sizeof(double)) check_fits_float();
      return static_cast<T>(std::bit_cast<double>(word_));
    } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
      using Limits = std::numeric_limits<IntegerOf<T>>;
      if (Limits::digits == 64 && kind_ == ValueKind::bytes) return static_cast<T>(large_integer());
      if (kind_ != ValueKind::integer) expect(detail::value_kind<T>());
      if (word_ < 0
              ? word_ < static_cast<std::int64_t>(Limits::min())
              : static_cast<std::uint64_t>(word_) > static_cast<std::uint64_t>(Limits::max())) {
        refuse_range(Limits::min(), Limits::max());
      }
      return static_cast<T>(word_);
    } else if constexpr (std::same_as<T, void*>) {
      if (!is_none()) expect(ValueKind::handle);
      return const_cast<void*>(object_);
    } else {
      expect(detail::value_kind<T>());
      if constexpr (std::same_as<T, DeviceId>) {
        return std::bit_cast<DeviceId>(word_);
      } else if constexpr (std::same_as<T, DataType>) {
        return without_lanes();
      } else if constexpr (detail::ValueObject<T>) {
        return *static_cast<const T*>(object_);
      } else {
        const auto* first = static_cast<const typename T::value_type*>(object_);
        return T(first, first + word_);
      }
    }
  }

  /// For messages, such as "the integer 3" or "a tensor of float32[4]".
  std::string to_string() const;

 private:
  template <class T>
  using IntegerOf = typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>,
                                                std::type_identity<T>>::type;

  Value(ValueKind kind, const void* object, std::size_t size)
      : kind_(kind), is_borrowed_(true), word_(static_cast<std::int64_t>(size)), object_(object) {}

  void swap(Value& other) noexcept {
    std::swap(kind_, other.kind_);
    std::swap(is_borrowed_, other.is_borrowed_);
    std::swap(is_large_integer_, other.is_large_integer_);
    std::swap(word_, other.word_);
    std::swap(object_, other.object_);
    owner_.swap(other.owner_);
  }
  void expect(ValueKind kind) const {
    if (kind_ != kind) refuse_kind(kind);
  }
  void own();
  void hold_as_bytes();
  std::uint64_t large_integer() const;
  void check_fits_float() const;
  DataType without_lanes() const;
  [[noreturn]] void refuse_kind(ValueKind expected) const;
  [[noreturn]] void refuse_range(std::int64_t least, std::uint64_t most) const;

  ValueKind kind_ = ValueKind::none;
  bool is_borrowed_ = false;
  bool is_large_integer_ = false;
  std::int64_t word_ = 0;  // A number's bits, or the size of a string or of bytes.
  const void* object_ = nullptr;
  std::shared_ptr<const void> owner_;
};

/// The arguments of a call.
using Values = std::span<const Value>;

}  // namespace kiln

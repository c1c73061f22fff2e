// Little-endian numbers and runs of bytes, with no padding between them.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "platform/fail.hpp"

namespace kiln::platform {

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const std::byte> as_bytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}

/// Throws invalid_file where the bytes end too soon.
class ByteReader {
 public:
  explicit ByteReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::span<const std::byte> rest() const { return rest_; }

  std::span<const std::byte> take(std::uint64_t bytes) {
    if (bytes > rest_.size())
      fail(ErrorCode::invalid_file, "it is truncated: {} bytes are left where {} are due",
           rest_.size(), bytes);
    const std::span<const std::byte> taken = rest_.first(bytes);
    rest_ = rest_.subspan(bytes);
    return taken;
  }

  template <class T>
  T take() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  /// A 64-bit size, and that many bytes.
  std::span<const std::byte> take_sized() { return take(take<std::uint64_t>()); }

 private:
  std::span<const std::byte> rest_;
};

class ByteWriter {
 public:
  template <class... T>
    requires(std::is_trivially_copyable_v<T> && ...)
  void put(const T&... values) {
    (append(std::as_bytes(std::span(&values, 1))), ...);
  }

  void append(std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }

  void put_sized(std::span<const std::byte> more) {
    put(std::uint64_t{more.size()});
    append(more);
  }

  std::vector<std::byte> bytes;
};

}  // namespace kiln::platform

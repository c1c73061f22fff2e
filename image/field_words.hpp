// Reads a field's layout from the words that hold it, as in Assumptions::layout.
#pragma once

#include <cstdint>
#include <cstring>
#include <kiln/kernel/field_abi.hpp>
#include <span>

namespace kiln {

class FieldWords {
 public:
  explicit FieldWords(std::span<const std::uint32_t> words) : bytes_(std::as_bytes(words)) {}

  device_abi::FieldLayout layout() const { return read<device_abi::FieldLayout>(0); }
  device_abi::FieldLevel level(std::uint32_t number) const {
    return read<device_abi::FieldLevel>(sizeof(device_abi::FieldLayout) +
                                        (number * sizeof(device_abi::FieldLevel)));
  }
  device_abi::FieldLevel leaf() const { return level(layout().depth - 1); }
  bool has_lists() const { return layout().depth != layout().levels; }

 private:
  template <class T>
  T read(std::size_t offset) const {
    T value{};
    std::memcpy(&value, bytes_.subspan(offset, sizeof value).data(), sizeof value);
    return value;
  }

  std::span<const std::byte> bytes_;
};

}  // namespace kiln

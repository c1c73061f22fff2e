// Device memory, at addresses that fault on the host and are never reused, and pinned host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace standin {

/// Fills new memory. Any float made of it is huge, and any address wild.
inline constexpr unsigned char kPoison = 0x7b;

struct Allocation {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::byte* data = nullptr;  ///< Where the bytes really are.
  int device = 0;
  bool pinned = false;  ///< Host memory, whose address is the same on the host and every device.
  bool mapped = true;   ///< Whether kernels may use it. Copies always may.

  bool holds(std::uint64_t start, std::uint64_t count) const {
    return start - address < bytes && count <= bytes - (start - address);
  }
};

class Memory {
 public:
  /// Aligned to 256 bytes and no more. Refuses with out_of_memory.
  std::uint64_t allocate(int device, std::uint64_t bytes);
  void* allocate_pinned(std::uint64_t bytes, bool mapped);
  /// Neither waits for queued work, so a later use of the memory is caught.
  void free(std::uint64_t address);
  void free_pinned(void* address);

  /// The live allocation that holds `address`, or null.
  const Allocation* find(std::uint64_t address) const;
  /// Whether `address` is in the range of device memory, live or not.
  static bool is_device_address(std::uint64_t address);

  /// The bytes that a kernel on `device` reaches at an address, or null if it may not.
  std::byte* try_translate(int device, std::uint64_t address, std::uint64_t bytes) const noexcept;
  /// Why try_translate() gave null: a host pointer, freed memory, a place past the end.
  std::string explain(int device, std::uint64_t address, std::uint64_t bytes) const;
  /// The bytes that a copy reaches: any device's, or pinned. Else a violation with illegal_address.
  std::byte* translate(std::uint64_t address, std::uint64_t bytes) const;

  std::uint64_t used_bytes(int device) const;
  std::uint64_t count(bool pinned) const;

 private:
  void release(std::uint64_t address, bool pinned);

  std::map<std::uint64_t, Allocation> live_;
  std::map<std::uint64_t, Allocation> freed_;
  std::uint64_t next_offset_ = 0;
};

}  // namespace standin

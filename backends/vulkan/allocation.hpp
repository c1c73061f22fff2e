#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "backends/vulkan/context.hpp"
#include "backends/vulkan/memory_types.hpp"

namespace kiln::vulkan {

/// One buffer with memory of its own. A SlabId is the address of one.
class Allocation {
 public:
  /// Null if there is no room. Then `limit` names the device's limit, unless its memory is full.
  static std::unique_ptr<Allocation> try_make(Context& context, std::uint64_t bytes,
                                              Purpose purpose, std::string& limit);
  /// For the back end's own needs. Throws out_of_memory.
  static std::unique_ptr<Allocation> make(Context& context, std::uint64_t bytes, Purpose purpose);

  static const Allocation& of(SlabId slab) { return *std::bit_cast<const Allocation*>(slab); }

  explicit Allocation(Context& context) : context_(context) {}
  ~Allocation();
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  SlabId id() const { return std::bit_cast<SlabId>(this); }
  VkBuffer buffer() const { return buffer_.get(); }
  /// Where in the buffer the bytes start, so that their address has a slab's alignment.
  std::uint64_t start() const { return start_; }
  std::uint64_t address() const { return address_; }
  /// Null unless it is mapped.
  std::byte* host() const { return host_; }

 private:
  bool try_allocate(std::uint64_t bytes, MemoryChoice choice, std::string& limit);
  bool try_charge(std::uint32_t heap, std::uint64_t bytes, std::string& limit);
  void refund() noexcept;

  Context& context_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  std::uint32_t heap_ = 0;
  std::uint64_t charged_bytes_ = 0;
  std::uint64_t start_ = 0;
  std::uint64_t address_ = 0;
  std::byte* host_ = nullptr;
};

}  // namespace kiln::vulkan

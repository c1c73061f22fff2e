// Two-level segregated fit over offsets. It never touches the memory that it divides, so that
// memory can be on any device.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace kiln {

/// Divides regions into blocks, in units of the caller's choosing. Only add_region() and take()
/// allocate, and they change nothing if that fails.
class Tlsf {
 public:
  using Handle = std::uint32_t;

  struct Extent {
    std::uint32_t region = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  Tlsf();

  /// Adds one free block. Its handle names the region's first block for as long as that exists.
  Handle add_region(std::uint32_t region, std::uint64_t size);
  bool is_wholly_free(Handle first) const;
  /// Forgets a region that is wholly free.
  void remove_region(Handle first) noexcept;

  /// A free block of at least `size`, if there is any, from nearly the smallest that serve.
  std::optional<Handle> find(std::uint64_t size) const;
  /// Takes the first `size` of a free block, which keeps its handle.
  void take(Handle handle, std::uint64_t size);
  void give_back(Handle handle) noexcept;

  const Extent& extent(Handle handle) const { return blocks_[handle].extent; }
  std::uint64_t largest_free() const;

 private:
  static constexpr Handle kNone = ~Handle{0};
  static constexpr unsigned kBinBits = 5;
  static constexpr unsigned kBinsPerLevel = 1U << kBinBits;
  static constexpr unsigned kLevels = 64 - kBinBits + 1;

  struct Block {
    Extent extent;
    Handle before = kNone, after = kNone;   // Its neighbours in the region.
    Handle previous = kNone, next = kNone;  // In its bin if it is free. `next` also links spares.
    bool is_free = false;
  };

  static unsigned bin_of(std::uint64_t size);
  std::optional<unsigned> first_bin_above(unsigned bin) const;
  Handle create(const Block& block);
  void retire(Handle handle);
  void enter_bin(Handle handle);
  void leave_bin(Handle handle);
  void absorb_follower(Handle handle);

  std::vector<Block> blocks_;
  Handle spare_ = kNone;
  std::uint64_t filled_levels_ = 0;
  std::array<std::uint32_t, kLevels> filled_bins_{};
  std::array<Handle, std::size_t{kLevels} * kBinsPerLevel> bins_{};
};

}  // namespace kiln

#include "memory/tlsf.hpp"

#include <algorithm>
#include <bit>

namespace kiln {

Tlsf::Tlsf() { bins_.fill(kNone); }

// Small sizes each have a bin. Above them, each power of two is a level of equally wide bins.
unsigned Tlsf::bin_of(std::uint64_t size) {
  if (size < kBinsPerLevel) return static_cast<unsigned>(size);
  const unsigned shift = static_cast<unsigned>(std::bit_width(size)) - 1 - kBinBits;
  return (shift * kBinsPerLevel) + static_cast<unsigned>(size >> shift);
}

std::optional<unsigned> Tlsf::first_bin_above(unsigned bin) const {
  unsigned level = bin / kBinsPerLevel;
  std::uint32_t candidates = filled_bins_[level] & (~std::uint32_t{1} << (bin % kBinsPerLevel));
  if (candidates == 0) {
    const std::uint64_t levels = filled_levels_ & (~std::uint64_t{1} << level);
    if (levels == 0) return std::nullopt;
    level = std::countr_zero(levels);
    candidates = filled_bins_[level];
  }
  return (level * kBinsPerLevel) + std::countr_zero(candidates);
}

Tlsf::Handle Tlsf::add_region(std::uint32_t region, std::uint64_t size) {
  const Handle handle = create({.extent = {region, 0, size}});
  enter_bin(handle);
  return handle;
}

bool Tlsf::is_wholly_free(Handle first) const {
  return blocks_[first].is_free && blocks_[first].after == kNone;
}

void Tlsf::remove_region(Handle first) noexcept {
  leave_bin(first);
  retire(first);
}

std::optional<Tlsf::Handle> Tlsf::find(std::uint64_t size) const {
  // The size's own bin also holds smaller blocks. Its newest is often one of this very size.
  const unsigned bin = bin_of(size);
  Handle handle = bins_[bin];
  if (handle != kNone && extent(handle).size >= size) return handle;
  if (const auto larger = first_bin_above(bin)) return bins_[*larger];

  // The caller would now have to grow or fail, which is worth a walk along one bin to avoid.
  for (; handle != kNone; handle = blocks_[handle].next) {
    if (extent(handle).size >= size) return handle;
  }
  return std::nullopt;
}

void Tlsf::take(Handle handle, std::uint64_t size) {
  const Extent whole = extent(handle);
  if (whole.size == size) {
    leave_bin(handle);
    return;
  }
  const Handle after = blocks_[handle].after;
  const Handle rest = create({.extent = {whole.region, whole.offset + size, whole.size - size},
                              .before = handle,
                              .after = after});
  leave_bin(handle);
  blocks_[handle].extent.size = size;
  blocks_[handle].after = rest;
  if (after != kNone) blocks_[after].before = rest;
  enter_bin(rest);
}

void Tlsf::give_back(Handle handle) noexcept {
  const Handle before = blocks_[handle].before;
  const Handle after = blocks_[handle].after;
  if (after != kNone && blocks_[after].is_free) {
    leave_bin(after);
    absorb_follower(handle);
  }
  if (before != kNone && blocks_[before].is_free) {
    leave_bin(before);
    absorb_follower(before);
    handle = before;
  }
  enter_bin(handle);
}

std::uint64_t Tlsf::largest_free() const {
  if (filled_levels_ == 0) return 0;
  const auto level = static_cast<std::size_t>(std::bit_width(filled_levels_)) - 1;
  const std::size_t bin = (level * kBinsPerLevel) + std::bit_width(filled_bins_[level]) - 1;
  std::uint64_t largest = 0;
  for (Handle handle = bins_[bin]; handle != kNone; handle = blocks_[handle].next) {
    largest = std::max(largest, extent(handle).size);
  }
  return largest;
}

Tlsf::Handle Tlsf::create(const Block& block) {
  if (spare_ == kNone) {
    blocks_.push_back(block);
    return static_cast<Handle>(blocks_.size() - 1);
  }
  const Handle handle = spare_;
  spare_ = blocks_[handle].next;
  blocks_[handle] = block;
  return handle;
}

void Tlsf::retire(Handle handle) {
  blocks_[handle].next = spare_;
  spare_ = handle;
}

void Tlsf::enter_bin(Handle handle) {
  Block& block = blocks_[handle];
  const unsigned bin = bin_of(block.extent.size);
  block.is_free = true;
  block.previous = kNone;
  block.next = bins_[bin];
  if (block.next != kNone) blocks_[block.next].previous = handle;
  bins_[bin] = handle;
  filled_bins_[bin / kBinsPerLevel] |= std::uint32_t{1} << (bin % kBinsPerLevel);
  filled_levels_ |= std::uint64_t{1} << (bin / kBinsPerLevel);
}

void Tlsf::leave_bin(Handle handle) {
  Block& block = blocks_[handle];
  const unsigned bin = bin_of(block.extent.size);
  block.is_free = false;
  if (block.next != kNone) blocks_[block.next].previous = block.previous;
  (block.previous != kNone ? blocks_[block.previous].next : bins_[bin]) = block.next;
  if (bins_[bin] != kNone) return;
  const unsigned level = bin / kBinsPerLevel;
  filled_bins_[level] &= ~(std::uint32_t{1} << (bin % kBinsPerLevel));
  if (filled_bins_[level] == 0) filled_levels_ &= ~(std::uint64_t{1} << level);
}

void Tlsf::absorb_follower(Handle handle) {
  Block& block = blocks_[handle];
  const Handle follower = block.after;
  block.extent.size += blocks_[follower].extent.size;
  block.after = blocks_[follower].after;
  if (block.after != kNone) blocks_[block.after].before = handle;
  retire(follower);
}

}  // namespace kiln
